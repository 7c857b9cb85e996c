from playwright.sync_api import expect

import mlcore
from tests.browser.steps import pick, press
from tests.tables import mixed_table


def test_a_model_is_edited_in_the_dashboard_and_fetched_back(page):
    X, Y = mixed_table(300)
    model = mlcore.GCClassifier(generations=5, random_state=0).fit(X, Y)
    with mlcore.explore(X.join(Y), model=model, open_browser=False) as dashboard:
        page.goto(dashboard.url)
        pick(page, "IF")
        press(page, "Switch off")
        expect(page.get_by_test_id("rule-list")).to_contain_text("switched off")
    assert len(dashboard.model().rules_) == len(model.rules_) - 1
