"""What each lesson says about its own example, for every seed that a student can pick."""

import re
from itertools import combinations as subsets
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mlcore import GCClassifier
from mlcore.evolution.genomes.comparisons.genome import AND, OR, are_valid
from mlcore.evolution.settings import PUBLISHED
from mlcore.lessons import (
    additions,
    breeding,
    combinations,
    garden,
    genes,
    labels,
    losses,
    regions,
    tokens,
)
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.expressions import NEVER, conditions
from mlcore.rules.text.printing import expression_text
from pages.views.learn.lessons import regions as regions_lesson
from tests.lessons.pictures import each_seed, picture, verdict, words


class TestLabels:
    def test_four_mistakes_cost_least_in_one_plot(self):
        spread = labels.GUESSES["A fair try"]
        gathered = labels.TRUTH ^ (np.arange(6) == 0)[:, None]
        assert (spread != labels.TRUTH).sum() == (gathered != labels.TRUTH).sum() == 4
        assert (spread != labels.TRUTH).any(axis=1).sum() == 4
        scores = [labels.judge(guess.ravel()) for guess in (gathered, spread)]
        assert [round(each["subset"], 2) for each in scores] == [0.83, 0.33]
        assert [round(each["label_accuracy"], 2) for each in scores] == [0.83, 0.83]

    def test_guessing_nothing_gets_most_squares_right(self):
        assert round(labels.judge(labels.GUESSES["Nothing"].ravel())["label_accuracy"], 2) == 0.67

    def test_the_verdict_names_the_kindest_and_the_harshest_judge(self):
        assert "Micro recall gives you 88% and Subset accuracy gives you 33%" in verdict("labels")
        assert set(labels.judge(labels.TRUTH.ravel()).values()) == {1}
        assert "all six judges agree" in verdict(
            "labels", guess=tuple(labels.TRUTH.ravel().tolist())
        )

    def test_the_verdict_names_no_judge_twice(self):
        opposite = tuple((1 - labels.TRUTH).ravel().tolist())
        assert verdict("labels", guess=opposite).startswith("Every square is wrong.")


class TestGenes:
    any_gene = st.tuples(*map(st.sampled_from, genes.ALLOWED))

    def test_the_terminals_are_the_engines(self):
        tails = [genes.read_gene((*[5] * 9, *[k] * 5)).genes[0].tail for k in range(18)]
        assert [tail[0] for tail in tails] == genes.TERMINALS

    def test_the_examples_deserve_their_names(self):
        wordy, tiny, awake, impossible = map(genes.read_gene, genes.EXAMPLES.values())
        assert expression_text(wordy.rule) == "sun > 6 AND water > 3"
        assert "5 of the 14 symbols are silent. Simplifying cuts 3 conditions to 2" in verdict(
            "genes"
        )
        assert expression_text(tiny.rule) == "water > 6"
        assert awake.cover.any()
        assert not any(genes.silent(awake.genes[0]))
        assert impossible.rule == NEVER

    def test_a_rule_that_is_always_true_is_called_useless(self):
        either = genes.spell("OR > ≤ > > > > > >", "sun 4, sun 4, sun 1, sun 1, sun 1")
        assert "Every plot meets this rule" in verdict("genes", gene=either)

    @pytest.mark.parametrize("symbol", [AND, OR])
    def test_one_change_wakes_ten_symbols(self, symbol):
        tiny = genes.EXAMPLES["Tiny"]
        before, after = (genes.read_gene(gene).genes[0] for gene in (tiny, (symbol, *tiny[1:])))
        assert sum(genes.silent(before)) - sum(genes.silent(after)) == 10

    @given(any_gene, any_gene)
    def test_any_gene_is_a_rule_that_simplifying_and_silent_symbols_leave_alone(self, gene, other):
        assert are_valid(genes.as_genome([gene]), genes.HEAD_LENGTH, len(genes.TERMINALS))
        (decoded,), rule, cover = genes.read_gene(gene)
        rows = CoverCache(garden.tiles(), genes.genome_kind().space.vocabulary.columns)
        assert (rows.covers([decoded.tree])[0] == cover).all()
        assert genes.read_gene(np.where(genes.silent(decoded), other, gene)).rule == rule
        assert len(list(conditions(rule))) <= len(list(conditions(decoded.tree)))
        inside = [box.holds(garden.tiles()) for box in garden.boxes(rule)]
        assert (np.any(inside, axis=0) == cover).all()


class TestBreeding:
    @pytest.mark.parametrize("operator", breeding.OPERATORS)
    def test_each_operator_does_what_its_caption_says(self, operator):
        brood = breeding.brood(operator)
        assert len(brood.pairs) == breeding.N_PAIRS
        old = np.array([parent.symbols for parent in brood.parents])
        for pair in brood.pairs:
            new = np.array([child.symbols for child in pair])
            child, gene, place = np.nonzero(new != old)
            if operator == "crossover":
                assert len(set(gene)) <= 1
                assert (place < 5).all()
                assert not len(place) or (
                    (new[:, gene[0], place.min() : 5] == old[::-1, gene[0], place.min() : 5]).all()
                )
            elif operator == "gene_crossover":
                assert sorted(new.reshape(4, -1).tolist()) == sorted(old.reshape(4, -1).tolist())
                assert set(child) == {0, 1}
            elif operator == "mutation":
                assert len(set(child)) == len(child)
                assert ((new[..., :5] <= 2) == (old[..., :5] <= 2)).all()
            elif operator == "constant_mutation":
                assert len(set(child)) == len(child)
                assert (place >= 5).all()
                assert (new[..., 5:] // 9 == old[..., 5:] // 9).all()
            else:
                assert (place >= 5).all()
                assert (np.sort(new[..., 5:]) == np.sort(old[..., 5:])).all()
                if operator == "ris_transposition":
                    assert (new[child, gene, 5] == old[child, gene, 6]).all()

    def test_fitness_is_the_match_with_the_bed(self):
        # Parent A covers 30 plots, 20 of them among the bed's 30.
        assert breeding.brood("mutation").parents[0].fitness == pytest.approx(2 * 20 / (30 + 30))

    def test_fewer_than_one_mutation_in_ten_helps(self):
        shares = breeding.brood("mutation").shares()
        assert 0 < shares["fitter"] < 0.1
        assert sum(shares.values()) == pytest.approx(1)

    @each_seed
    @pytest.mark.parametrize("operator", breeding.OPERATORS)
    def test_the_verdict_tells_each_childs_fate(self, operator, seed):
        brood = breeding.brood(operator)
        fates = verdict("breeding", operator=operator, luck=seed).split("Child ")[1:]
        for fate, parent, child in zip(fates, brood.parents, brood.pairs[seed - 1], strict=True):
            looks_the_same = f"{child.fitness:.2f}" == f"{parent.fitness:.2f}"
            assert looks_the_same == (child.fitness == parent.fitness)
            assert ("fitter" in fate) == (child.fitness > parent.fitness)
            assert ("less fit" in fate) == (child.fitness < parent.fitness)
            assert "silent" not in fate or child.reading.rule == parent.reading.rule

    @each_seed
    def test_a_crossover_outlines_just_the_stretch_that_its_caption_names(self, seed):
        html = picture("breeding", luck=seed).html
        whole, count = re.search(r"here, the (?:(whole) head|last (\d?) ?symbol)", html).groups()
        length = 5 if whole else int(count or 1)
        is_outlined = ["changed" in kind for kind in re.findall(r'class="(symbol.*?)"', html)]
        _, _, *children = np.reshape(is_outlined, (4, 2, 8))
        for child in children:
            genes_outlined, places = np.nonzero(child)
            assert len(set(genes_outlined)) == 1
            assert places.tolist() == list(range(5 - length, 5))


class TestRegions:
    @each_seed
    def test_the_largest_budget_fences_in_flukes(self, seed):
        study = regions.study(20, 32, seed)
        small, large = study.by_budget[4], study.by_budget[32]
        assert large == study.by_generation[-1]
        assert large.training == max(fit.training for fit in study.by_budget.values())
        assert large.training > small.training
        assert large.held_out < small.held_out
        assert verdict("regions", luck=seed).startswith("Overfitting.")
        flukes = study.X[study.Y[garden.SUNFLOWER] & ~regions.BED.holds(study.X)]
        few, many = (
            np.any([box.holds(flukes) for box in fit.regions], axis=0).sum()
            for fit in (small, large)
        )
        assert many > few + 2
        for box in large.regions:
            assert study.Y[box.holds(study.X)].all(axis=None)

    @each_seed
    def test_without_flukes_four_conditions_describe_the_bed(self, seed):
        by_budget = regions.study(0, 32, seed).by_budget
        assert by_budget[4].held_out > 0.95 > by_budget[2].held_out

    def said(self, by_budget):
        return [words(regions_lesson.verdict(budget, by_budget)) for budget in by_budget]

    @each_seed
    @pytest.mark.parametrize("noise", regions.NOISES)
    def test_every_verdict_agrees_that_four_conditions_are_right(self, noise, seed):
        by_budget = regions.study(noise, 32, seed).by_budget
        two, four, *more = (said.partition(".")[0] for said in self.said(by_budget))
        assert (two, four) == ("Too simple", "About right")
        assert by_budget[2].held_out < by_budget[4].held_out
        assert (by_budget[4].n_conditions, len(by_budget[4].regions)) == (4, 1)
        assert set(more) <= ({"Overfitting", "No real gain"} if noise else {"About right"})

    def test_the_budget_changes_the_choice_of_rules_and_not_the_run(self):
        small, large = (regions.study(20, budget, 3) for budget in (4, 32))
        assert small.by_budget == large.by_budget
        assert small.by_generation[-1] == large.by_budget[4]

    def test_a_run_that_misses_the_bed_blames_the_search_and_not_the_budget(self):
        four, eight = self.said(
            {4: regions.RegionFit([], 4, 0.78, 0.77), 8: regions.RegionFit([], 8, 0.8, 0.8)}
        )
        assert four.startswith("An unlucky search. Four conditions are enough")
        assert eight.startswith("A patch.")

    def test_the_chart_has_the_figures_of_the_table(self):
        drawn = picture("regions")
        training, new = (trace["y"] for trace in drawn.chart["data"])
        for budget, *scores in zip(regions.BUDGETS, training, new, strict=True):
            assert "{}{:.0%}{:.0%}".format(budget, *scores) in words(drawn.html)


class TestTokens:
    def test_the_thesis_example(self):
        game = tokens.play(tokens.THESIS.ravel())
        assert game.fitness.tolist() == [3, 2, 1]
        assert game.corrected.tolist() == [2.25, 0, 0.25]
        assert verdict("tokens").startswith("C overtakes B.")

    def test_copying_earns_nothing_and_the_earlier_rule_wins_a_tie(self):
        assert tokens.play((1, 1, 1, 0) * 3).corrected.tolist() == [2.25, 0, 0]

    @given(st.tuples(*[st.integers(0, 1)] * tokens.THESIS.size))
    def test_a_token_goes_to_the_fittest_rule_that_covers_it(self, covers):
        flags, game = np.reshape(covers, (3, 4)) == 1, tokens.play(covers)
        winners = (flags * game.fitness[:, None]).argmax(axis=0)
        assert (game.won == flags & (np.arange(3)[:, None] == winners)).all()
        assert (game.corrected == game.fitness * game.won.mean(axis=1)).all()
        overtakes = np.less.outer(game.fitness, game.fitness)
        overtakes &= np.greater.outer(game.corrected, game.corrected)
        said = re.match(r"([ABC]) overtakes ([ABC])", verdict("tokens", covers=covers))
        assert overtakes[tuple(map("ABC".index, said.groups()))] if said else not overtakes.any()

    @each_seed
    def test_without_tokens_copies_crowd_out_the_rare_plant(self, seed):
        kept, lost = (tokens.published_run(competing, seed) for competing in (True, False))
        assert (kept[0].covers == lost[0].covers).all()
        common, rare = lost[-1].fitness
        assert rare < min(lost[0].fitness[1], kept[-1].fitness[1] - 0.2, common)
        assert lost[-1].copies > 0.5 > 10 * kept[-1].copies

    @each_seed
    @pytest.mark.parametrize("competing", [True, False])
    def test_the_defaults_find_the_rare_bed_either_way(self, competing, seed):
        X = garden.tiles(tokens.ACROSS)
        Y = garden.grown(X, tokens.BEDS)
        model = GCClassifier(token_competition=competing, random_state=seed).fit(X, Y)
        assert (model.predict(X) == Y)[tokens.RARE].all()


@each_seed
@pytest.mark.parametrize("budget", combinations.BUDGETS)
class TestCombinations:
    def both(self, beds, budget, seed):
        return [combinations.learn(beds, kind, budget, seed) for kind in ("single", "combinations")]

    def test_together_one_rule_does_the_work_of_three(self, budget, seed):
        single, combined = self.both("together", budget, seed)
        assert (len(combined.rules), combined.score) == (1, 1)
        assert {len(rule.labels) for rule in single.rules} == {1}
        assert single.score < 1 or len(single.rules) >= 3
        assert verdict("combinations", budget=budget, luck=seed).startswith("Sharing pays.")

    def test_overlapping_the_shared_rule_wins_until_gc1_can_afford_three(self, budget, seed):
        single, combined = self.both("overlapping", budget, seed)
        shares = any(len(rule.labels) > 1 for rule in combined.rules)
        assert shares == (combined.score > single.score) == (budget < 12)
        assert (single.score == combined.score == 1) == (budget == 12)
        said = verdict("combinations", beds="overlapping", budget=budget, luck=seed)
        assert said.startswith("No need to share." if budget == 12 else "Sharing pays.")

    def test_apart_they_score_the_same(self, budget, seed):
        single, combined = self.both("apart", budget, seed)
        assert single.score == combined.score
        said = verdict("combinations", beds="apart", budget=budget, luck=seed)
        assert said.startswith("No need to share.")


class TestAdditions:
    def test_the_steps_lead_from_the_published_settings_to_the_defaults(self):
        steps = [additions.settings_after(n) for n in range(len(additions.STEPS) + 1)]
        assert (steps[0], steps[-1]) == (PUBLISHED, {})
        assert all(after.keys() < before.keys() for before, after in pairwise(steps))

    @each_seed
    def test_as_published_it_predicts_everything(self, seed):
        published = additions.stage(0, seed)
        assert published.share_of_yes > 0.97
        broadest = published.rules.fires(garden.tiles(additions.ACROSS)).mean(axis=0).max()
        assert broadest > additions.truth().mean().max()
        assert "the beds fill only 24%" in verdict("additions", luck=seed)

    @each_seed
    def test_final_selection_matters_most(self, seed):
        published, selected = (additions.stage(n_steps, seed) for n_steps in (0, 1))
        # So no later step can gain as much: a score ends at 1.
        assert selected.score > max(2 * published.score, (1 + published.score) / 2)
        assert selected.rules.n_conditions < published.rules.n_conditions / 10

    @each_seed
    def test_with_every_addition_breeding_adds_nothing(self, seed):
        last = len(additions.STEPS)
        assert additions.stage(last, seed, False).score == additions.stage(last, seed).score > 0.98


class TestLosses:
    def answers(self, counts):
        decisions = losses.decide(counts)
        return [*decisions.best.values(), decisions.greedy]

    def test_three_losses_and_greed_go_four_ways(self):
        counts = losses.EXAMPLES["Three ways"]
        assert self.answers(counts) == [0b010, 0b110, 0b111, 0b001]
        assert losses.decide(counts).regret("subset", 0b010) == pytest.approx(0.3)
        assert "missed the commonest answer, bluebell + sunflower" in verdict("losses", walk=3)
        assert "says no, by 6 plots to 4" in verdict("losses", walk=1)

    def test_two_more_plots_tie_and_three_settle_it(self):
        def hamming_best(more):
            decisions = losses.decide(
                np.add(losses.EXAMPLES["Three ways"], more * np.eye(8, dtype=int)[6])
            )
            return [answer for answer in range(8) if not decisions.regret("hamming", answer)]

        assert [hamming_best(more) for more in (1, 2, 3)] == [[0b010], [0b010, 0b110], [0b110]]

    def test_with_independent_plants_hamming_and_subset_loss_agree(self):
        counts = losses.EXAMPLES["Independent"]
        chances = np.array(counts) / sum(counts)
        shares = chances @ losses.SETS
        assert chances == pytest.approx(np.where(losses.SETS, shares, 1 - shares).prod(axis=1))
        assert self.answers(counts)[0] == self.answers(counts)[1]

    @given(st.lists(st.integers(0, 9), min_size=8, max_size=8).filter(any), st.integers(0, 7))
    def test_each_decision_has_the_least_loss_and_a_majority_decides(self, counts, favourite):
        decisions = losses.decide(counts)
        for loss, expected in decisions.expected.items():
            assert expected[decisions.best[loss]] == pytest.approx(expected.min())
        counts[favourite] = sum(counts) + 1
        hamming, subset, _, greedy = self.answers(counts)
        assert hamming == subset == greedy == favourite

    @given(st.tuples(*[st.integers(0, 3)] * 8).filter(any))
    @example(losses.EXAMPLES["Independent"])
    @example(losses.EXAMPLES["Three ways"])
    @example(losses.EXAMPLES["A clear favourite"])
    @example((1, 3, 1, 1, 0, 0, 6, 0))
    def test_losses_are_said_to_agree_just_when_they_share_a_best_answer(self, counts):
        expected = losses.decide(counts).expected.values()
        best = {
            name: set(np.flatnonzero(np.isclose(loss, loss.min())))
            for name, loss in zip(("Hamming loss", "subset loss", "F1"), expected, strict=True)
        }

        def named(answers):
            plants = " + ".join(np.compress(losses.SETS[min(answers)], garden.PLANTS)) or "nothing"
            return re.escape(plants) + (r" \(tied" if len(answers) > 1 else "[.,;]")

        said = verdict("losses", counts=counts)
        if common := set.intersection(*best.values()):
            assert re.search(f"best for all three losses: {named(common)}", said)
            return
        pairs = {(a, b): best[a] & best[b] for a, b in subsets(best, 2) if best[a] & best[b]}
        assert said.count("agree") == len(pairs)
        for (one, other), shared in pairs.items():
            assert re.search(f"{one} and {other} agree: both ask for {named(shared)}", said)
        for name in best.keys() - {name for pair in pairs for name in pair}:
            assert re.search(f"{name} (asks )?for {named(best[name])}", said)

    def test_the_walk_says_when_there_is_a_tie(self):
        assert "It is a tie" in verdict("losses", counts=(1, 0, 0, 0, 1, 0, 0, 0), walk=1)
        assert "tie" not in verdict("losses", walk=1)
        assert "missed a commoner" in verdict("losses", counts=(2, 2, 2, 1, 3, 0, 3, 0), walk=3)
