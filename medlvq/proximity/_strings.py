"""Text, and sequences of protein or DNA."""

import re
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from medlvq._util.checks import check_choice, check_count
from medlvq._util.extras import needs_extra
from medlvq._util.typing import Array, Floats, Indices
from medlvq.proximity._field import FieldMetric, as_string, in_threads, read_each

LONGEST_STRING = 100_000
_AMINO_ACIDS, _BASES = "ARNDCQEGHILKMFPSTWYVBZX*", "ACGTN"


def read_text(item: Any) -> str:
    return as_string(item, LONGEST_STRING)


def read_sequence(item: Any) -> str:
    """In capitals, without spaces, an alignment's gaps or a final stop."""
    if hasattr(item, "reverse_complement"):  # Biopython's Seq or SeqRecord
        item = str(getattr(item, "seq", item))
    letters = re.sub(r"[\s.-]+", "", as_string(item, 2 * LONGEST_STRING)).rstrip("*")
    if stray := re.search(r"[^A-Za-z*]", letters):
        raise ValueError(f"holds {stray[0]!r}, which is no letter of a sequence")
    return as_string(letters, LONGEST_STRING).upper()


class _StringMetric(FieldMetric):
    is_dna_ = False

    def _read(self, X: Any) -> Array:
        is_text = check_choice("kind", self.kind, ("text", "sequences")) == "text"
        return read_each(super()._read(X), read_text if is_text else read_sequence)

    def _learn(self, objects: Array, y: Any) -> None:
        """Nucleic acids are nine tenths A, C, G, T, U and N, and have none of E, F, I, L, P, Q."""
        letters = "".join(item[:1000] for item in objects) if self.kind == "sequences" else "E"
        n_bases, n_others = (sum(map(letters.count, own)) for own in ("ACGTUN", "EFILPQ"))
        self.is_dna_ = n_bases >= 0.9 * len(letters) or (
            n_bases >= 0.7 * len(letters) and not n_others
        )

    def _features(self, objects: Array) -> Any:
        return [item.replace("U", "T") for item in objects] if self.is_dna_ else objects.tolist()


class EditDistance(_StringMetric):
    """The Levenshtein distance over the longer length, or the Jaro-Winkler distance, by RapidFuzz.

    Parameters
    ----------
    measure : "levenshtein" or "jaro_winkler", default="levenshtein"
    kind : "text" or "sequences", default="text"
        Sequences are read without regard to case, spaces and gaps.

    Examples
    --------
    >>> from medlvq.proximity import EditDistance
    >>> EditDistance().pairwise(["cart"], ["card", "art"])
    array([[0.25, 0.25]])
    """

    def __init__(self, measure: str = "levenshtein", *, kind: str = "text") -> None:
        self.measure = measure
        self.kind = kind

    def _compare(self, A: list[str], B: list[str], n_threads: int) -> Array:
        with needs_extra("strings" if self.kind == "text" else "sequences"):
            from rapidfuzz import distance, process

        modules: Any = {"levenshtein": distance.Levenshtein, "jaro_winkler": distance.JaroWinkler}
        scorer = modules[check_choice("measure", self.measure, modules)].normalized_distance
        return process.cdist(A, B, scorer=scorer, dtype=np.float64, workers=n_threads)


class Kmers(_StringMetric):
    """The cosine distance of the counts of all runs of k letters: k-mers, or character n-grams.

    Parameters
    ----------
    sizes : tuple of int, default=None
        The values of k. By default 2 for protein, 5 for DNA, and 2 and 3 for text.
    kind : "text" or "sequences", default="text"
        Text gets a space at each end, so that the edges of its first and last words count.

    Examples
    --------
    >>> from medlvq.proximity import Kmers
    >>> Kmers((2,), kind="sequences").pairwise(["ACA"], ["CAC", "ACT"]).round(2)
    array([[0. , 0.5]])
    """

    def __init__(self, sizes: tuple[int, ...] | None = None, *, kind: str = "text") -> None:
        self.sizes = sizes
        self.kind = kind

    def _features(self, objects: Array) -> tuple[Array, csr_array, Floats]:
        """The distinct k-mers, their counts in each object, and the squared norms of those."""
        strings = super()._features(objects)
        sizes: tuple[int, ...] = (5,) if self.is_dna_ else (2,)
        if self.kind == "text":
            strings, sizes = [f" {text} " for text in strings], (2, 3)
        rows, kmers = map(
            np.concatenate, zip(*(_kmers(strings, k) for k in self.sizes or sizes), strict=True)
        )
        distinct, columns = np.unique(kmers, return_inverse=True)
        counts = csr_array((np.ones(len(rows)), (rows, columns)), (len(strings), len(distinct)))
        return distinct, counts, counts.power(2).sum(axis=1)

    def _compare(self, A: tuple, B: tuple, n_threads: int) -> Floats:
        _, in_a, in_b = np.intersect1d(A[0], B[0], assume_unique=True, return_indices=True)
        a, b = A[1][:, in_a], B[1][:, in_b].T
        # The sums are of whole numbers, so they are exact by either route.
        is_dense = a.nnz * b.nnz > 0.002 * np.prod([*a.shape, *b.shape], dtype=float)
        products = a.toarray() @ b.toarray() if is_dense else (a @ b).toarray()
        products /= np.sqrt(np.outer(A[2], B[2]))
        return np.subtract(1, products, out=products)


def _kmers(strings: list[str], k: int) -> tuple[Indices, Array]:
    """Each k-mer's string, and its letters as one number. A shorter string is its own k-mer."""
    if check_count("Each of sizes", k) > 64:
        raise ValueError(f"A k-mer may have up to 64 letters; got {k}.")
    padded = [text.ljust(k, "\0") for text in strings]
    letters = np.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), "<u4")
    rows = np.repeat(np.arange(len(padded)), list(map(len, padded)))
    # The letters are the digits of a number modulo 2^64, in an odd base so large that two
    # different k-mers all but never meet.
    n_starts = len(letters) - k + 1
    numbers = np.full(n_starts, k, np.uint64)
    for offset in range(k):
        numbers = numbers * np.uint64(0x9E3779B97F4A7C15) + letters[offset : offset + n_starts]
    is_within_one = rows[:n_starts] == rows[k - 1 :]
    return rows[:n_starts][is_within_one], numbers[is_within_one]


class Composition(_StringMetric):
    """The Euclidean distance between two sequences' shares of each letter.

    Examples
    --------
    >>> from medlvq.proximity import Composition
    >>> Composition().pairwise(["ACGT"], ["ttggccaa"])
    array([[0.]])
    """

    kind = "sequences"

    def _features(self, objects: Array) -> Floats:
        letters = (np.frombuffer(item.encode(), np.uint8) for item in super()._features(objects))
        return np.array([np.bincount(own, minlength=91)[65:] / len(own) for own in letters])


class Alignment(_StringMetric):
    """1 - S(a, b) / sqrt(S(a, a) S(b, b)) for the Smith-Waterman score S, by Opal.

    Protein is scored by BLOSUM62, and DNA by 2 for a match and -3 for a mismatch. `fit` tells which
    it has. An ambiguous letter scores as X in protein, and 0 in DNA.

    Parameters
    ----------
    gap_open, gap_extend : int, default=None
        The cost of a gap's first letter, and of each further one. By default 11 and 1 for protein,
        and 5 and 2 for DNA.

    Examples
    --------
    >>> from medlvq.proximity import Alignment
    >>> Alignment().fit(["ACGT"]).pairwise(["ACGTACGT"], ["ACGTACGT", "ACGTTTTT"])
    array([[0. , 0.5]])
    """

    kind = "sequences"
    _is_costly = True
    _cells_per_block = 2**18

    def __init__(self, *, gap_open: int | None = None, gap_extend: int | None = None) -> None:
        self.gap_open = gap_open
        self.gap_extend = gap_extend

    def _aligner(self) -> tuple[Any, Any]:
        with needs_extra("sequences"):
            import pyopal
            from scoring_matrices import ScoringMatrix

        matrix, gaps = ScoringMatrix.from_name("BLOSUM62"), (11, 1)
        if self.is_dna_:
            matrix, gaps = (
                ScoringMatrix(np.pad(5 * np.eye(4) - 3, (0, 1)).tolist(), alphabet=_BASES),
                (5, 2),
            )
        given = {"gap_open": self.gap_open, "gap_extend": self.gap_extend}
        costs = [
            usual if cost is None else check_count(name, cost)
            for (name, cost), usual in zip(given.items(), gaps, strict=True)
        ]
        return pyopal.Aligner(matrix, *costs), pyopal.Database

    def _features(self, objects: Array) -> tuple[list[str], Floats]:
        """The sequences in the matrix's letters, and each one's score against itself."""
        letters, unknown = (_BASES, "N") if self.is_dna_ else (_AMINO_ACIDS, "X")
        sequences = [re.sub(f"[^{letters}]", unknown, item) for item in super()._features(objects)]
        aligner, Database = self._aligner()
        gains = {letter: aligner.scoring_matrix[letter, letter] for letter in letters}
        # Without an X, which loses even against itself, the best alignment is the whole diagonal.
        selves = [
            aligner.align(item, Database([item], aligner.alphabet))[0].score
            if "X" in item
            else sum(gain * item.count(letter) for letter, gain in gains.items())
            for item in sequences
        ]
        return sequences, np.maximum(selves, 1.0)

    def _compare(self, A: tuple, B: tuple, n_threads: int) -> Floats:
        if len(A[0]) > len(B[0]):  # Opal aligns one sequence to many at once
            return self._compare(B, A, n_threads).T
        aligner, Database = self._aligner()
        database = Database(B[0], aligner.alphabet)

        def scores(rows: slice) -> Array:
            return np.array(
                [[hit.score for hit in aligner.align(item, database)] for item in A[0][rows]]
            )

        return np.maximum(
            1 - in_threads(scores, len(A[0]), n_threads) / np.sqrt(np.outer(A[1], B[1])), 0
        )
