"""Molecules, given as SMILES and measured by RDKit."""

from collections.abc import Callable
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from medlvq._native import core
from medlvq._util.checks import check_choice, check_count
from medlvq._util.extras import needs_extra
from medlvq._util.messages import quoted
from medlvq._util.typing import Array, Floats
from medlvq.proximity._field import FieldMetric, as_string, read_each, spreads_of
from medlvq.proximity._tables import packed

LONGEST_SMILES = 10_000
_DESCRIPTORS = (
    *("MolWt", "MolLogP", "MolMR", "TPSA", "NumHDonors", "NumHAcceptors", "NumRotatableBonds"),
    *("RingCount", "NumAromaticRings", "FractionCSP3", "NumHeteroatoms", "NHOHCount"),
)


class Smiles(str):
    """A SMILES that has been parsed. It keeps its features, for all metrics and folds to share."""

    _binary: bytes  # RDKit's compact form, which is far smaller than a molecule and quick to load
    _known: dict[Any, Array]

    def feature(self, key: Any, compute: Callable[[Any], Array]) -> Array:
        if key not in self._known:
            self._known[key] = compute(rdkit().Mol(self._binary))
        return self._known[key]


_IN_USE: WeakValueDictionary[str, Smiles] = WeakValueDictionary()


@cache
def rdkit() -> Any:
    with needs_extra("molecules"):
        from rdkit import Chem
        from rdkit.Chem import Descriptors, MACCSkeys, rdFingerprintGenerator  # noqa: F401
    return Chem


def read_smiles(item: Any) -> Smiles:
    if isinstance(item, Smiles):
        return item
    Chem = rdkit()
    text = as_string(
        Chem.MolToSmiles(item) if isinstance(item, Chem.Mol) else item, LONGEST_SMILES
    ).strip()
    if (smiles := _IN_USE.get(text)) is None:
        options = Chem.SmilesParserParams()
        options.parseName = False  # or "C C" would be methane with the name C
        with Chem.rdBase.BlockLogs():
            molecule = Chem.MolFromSmiles(text, options) if text.isascii() else None
        if molecule is None or not molecule.GetNumAtoms():
            raise ValueError(f"is {quoted(text)}, which RDKit cannot read as a molecule")
        _IN_USE[text] = smiles = Smiles(text)
        smiles._binary, smiles._known = molecule.ToBinary(), {}
    return smiles


class _MoleculeMetric(FieldMetric):
    kind = "molecules"

    def _read(self, X: Any) -> Array:
        return read_each(super()._read(X), read_smiles)

    def _stacked(self, objects: Array, key: Any, compute: Callable[[Any], Array]) -> Array:
        with rdkit().rdBase.BlockLogs():
            return np.array([read_smiles(item).feature(key, compute) for item in objects])


class Tanimoto(_MoleculeMetric):
    """One minus the Tanimoto similarity of two molecules' fingerprints.

    Parameters
    ----------
    fingerprint : "morgan", "maccs" or "atom_pair", default="morgan"
    radius : int, default=2
        Of Morgan's circular environments; 2 gives ECFP4.
    n_bits : int, default=2048
        MACCS always has 167.

    Examples
    --------
    >>> from medlvq.proximity import Tanimoto
    >>> Tanimoto().pairwise(["CCO"], ["OCC", "CCN"]).round(2)
    array([[0.  , 0.67]])
    """

    def __init__(self, fingerprint: str = "morgan", *, radius: int = 2, n_bits: int = 2048) -> None:
        self.fingerprint = fingerprint
        self.radius = radius
        self.n_bits = n_bits

    def _features(self, objects: Array) -> Array:
        name = check_choice("fingerprint", self.fingerprint, ("morgan", "maccs", "atom_pair"))
        key = name, check_count("radius", self.radius), check_count("n_bits", self.n_bits)
        bits_of = _fingerprinter(*key)
        return self._stacked(objects, key, lambda molecule: packed(bits_of(molecule)[None])[0])

    def _compare(self, A: Array, B: Array, n_threads: int) -> Array:
        return core.jaccard(A, B, n_threads)


def _fingerprinter(name: str, radius: int, n_bits: int) -> Callable[[Any], Array]:
    Chem = rdkit()
    if radius > 10 or n_bits > 2**20:
        raise ValueError("A fingerprint may have a radius of up to 10, and up to 2^20 bits.")
    if name == "maccs":
        return lambda molecule: np.array(Chem.MACCSkeys.GenMACCSKeys(molecule).ToList())
    generators = Chem.rdFingerprintGenerator
    if name == "morgan":
        return generators.GetMorganGenerator(radius=radius, fpSize=n_bits).GetFingerprintAsNumPy
    return generators.GetAtomPairGenerator(fpSize=n_bits).GetFingerprintAsNumPy


class Descriptors(_MoleculeMetric):
    """The Euclidean distance of twelve physicochemical descriptors, each over its training spread.

    They are weight, log P, refractivity, polar surface, the share of sp3 carbons, and the counts of
    donors, acceptors, rotatable bonds, rings, aromatic rings, heteroatoms, and NH and OH groups.

    Examples
    --------
    >>> from medlvq.proximity import Descriptors
    >>> Descriptors().fit(["CCO", "c1ccccc1"]).pairwise(["CCO"], ["OCC"]).round(9)
    array([[0.]])
    """

    def _learn(self, objects: Array, y: Any) -> None:
        self.spreads_ = spreads_of(self._described(objects))

    def _features(self, objects: Array) -> Floats:
        return self._described(objects) / self.spreads_

    def _described(self, objects: Array) -> Floats:
        functions = [getattr(rdkit().Descriptors, name) for name in _DESCRIPTORS]
        return self._stacked(
            objects, "descriptors", lambda mol: np.array([f(mol) for f in functions], float)
        )
