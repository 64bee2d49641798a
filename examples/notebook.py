"""From an idea to a table for a paper. Run it as a script, or cell by cell in a notebook."""

# %% A parser: each unit responds to the last question of someone else, if one is near.
import benchmark


class LastQuestion(benchmark.Parser):
    uses_encoder, deterministic = False, True

    def fit(self, train, dev, context):
        pass

    def predict(self, dialogues):
        return [[self.link(d.units, i) for i in range(1, len(d.units))] for d in dialogues]

    def link(self, units, i):
        for head in reversed(range(max(0, i - 3), i)):
            if "?" in units[head].text and units[head].speaker != units[i].speaker:
                return benchmark.Link(head, i, "Question-answer_pair")
        return benchmark.Link(i - 1, i, "Comment")


# %% Test it on STAC, and rank it among the published rows.
benchmark.run(LastQuestion, corpora="stac", profile="cpu", out="runs/cpu")
board = benchmark.load_results("runs/cpu", with_published=True)
board = board.filter(profile="cpu", train="stac", test="stac")
print(benchmark.compare(board, LastQuestion, "previous", top=0))
print(board.summary(format="latex"))
