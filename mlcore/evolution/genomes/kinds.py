"""The kinds of genome, by the value of the setting `genome`."""

from mlcore.evolution.genomes.comparisons.kind import ComparisonGenomes
from mlcore.evolution.genomes.formulas.kind import FormulaGenomes
from mlcore.evolution.genomes.kind import GenomeKind

GENOME_KINDS: dict[str, type[GenomeKind]] = {
    "comparisons": ComparisonGenomes,
    "formulas": FormulaGenomes,
}
