"""The ways to choose rule sets from candidates: a cover, a rule list or a scorecard."""
