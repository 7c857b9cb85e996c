// Whether the page has drawn the server's answer to all that it asked for.
//
// Streamlit's own mark, data-test-script-state, still says "notRunning" while a question is on its
// way. So the first call begins to count the questions, in Streamlit's React component `App`.
() => {
  const root = document.querySelector('[data-testid="stApp"]');
  if (!root) return false;

  function findApp() {
    let fiber = root[Object.keys(root).find((key) => key.startsWith("__reactFiber"))];
    while (!fiber.stateNode?.sendBackMsg) fiber = fiber.return;
    return fiber.stateNode;
  }

  function count(app) {
    const questions = { app, asked: 0, begun: 0, answered: 0 };
    function after(method, note) {
      const original = app[method].bind(app);
      app[method] = (...given) => {
        original(...given);
        note(...given);
      };
    }
    after("sendBackMsg", ({ rerunScript }) => {
      // The server drops a fragment's question in silence if the fragment has just gone.
      if (rerunScript && !rerunScript.fragmentId) questions.asked += 1;
    });
    after("handleNewSession", () => (questions.begun = questions.asked));
    after("handleScriptFinished", () => {
      const { begun } = questions;
      app.setState({}, () => (questions.answered = begun)); // React calls it once all is drawn.
    });
    return questions;
  }

  const { app, asked, answered } = (window.questions ??= count(findApp()));
  const isAboutToAsk = app.widgetMgr.flushScheduled;
  return !isAboutToAsk && answered === asked && root.dataset.testScriptState === "notRunning";
}
