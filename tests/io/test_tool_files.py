"""Files that QIIME, PHYLIP, mothur, Mash, R and snp-dists wrote, kept outside the repository."""

import os
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from medlvq.io import align, read_labels, read_matrix


@pytest.fixture
def formats():
    if not os.environ.get("MEDLVQ_SHARED"):
        pytest.skip("set MEDLVQ_SHARED to a folder whose formats/ holds the tools' sample files")
    return Path(os.environ["MEDLVQ_SHARED"], "formats")


FLU = "A/Singapore/TLL54/2009", "A/Silver_Spring/SP509/2009"


@pytest.mark.parametrize(
    ("name", "size", "pair", "value"),
    [
        ("lsmat/dm.txt", 6, ("MT2.141698", "CA1.141704"), 0.623818643706),
        ("lsmat/moving_pictures_dm.tsv", 33, ("L1S105", "L1S140"), 0.5390370298457626),
        ("mash/ha12_dist.tsv", 12, FLU, 0.00240836),
        ("mash/ha12_dist_table.tsv", 12, FLU, 0.00240836),
        ("mothur/ha12.dist", 12, FLU, 0.00588582),
        ("mothur/ha12.square.dist", 12, FLU, 0.005886),
        ("phylip/dnadist_example5_lower.dist", 5, ("H. Sapiens", "Chimp"), -1),
        ("phylip/dnadist_example5_square.dist", 5, ("Salmo gair", "Gorilla"), 1.264066),
        ("phylip/dnadist_ha12_square_wrapped.dist", 12, ("Silver_ 00", "Singapo 01"), 0.005327),
        ("phylip/skbio_good_simple_strict_square.dist", 4, ("catcatcatc", "lizard"), 0.3),
        ("phylip/skbio_valid_lt.dist", 14, ("Human", "Chimp"), 0.2712),
        ("r/eurodist_write.csv", 21, ("Athens", "Hook of Holland"), 3030),
        ("r/eurodist_write.table.tsv", 21, ("Athens", "Hook of Holland"), 3030),
        ("r/usarrests8_no_rownames.csv", 8, ("Alabama", "Alaska"), 2.70375407272785),
        ("r/usarrests8_write.csv2.csv", 8, ("Alabama", "Alaska"), 2.70375407272785),
        ("snp-dists/good-c.res", 4, ("seq2", "seq4"), 4),
        ("snp-dists/good.res", 4, ("seq2", "seq4"), 4),
    ],
)
def test_values(formats, name, size, pair, value):
    matrix = read_matrix(formats / name)
    assert matrix.shape == (size, size)
    assert list(matrix.index) == list(matrix.columns)
    assert matrix.loc[pair] == value
    assert_array_equal(matrix, matrix.T)
    assert not matrix.to_numpy().diagonal().any()


@pytest.mark.parametrize(
    "names",
    [
        ("mash/ha12_dist.tsv", "mash/ha12_dist_table.tsv"),
        ("mothur/ha12.dist", "mothur/ha12.square.dist"),
        ("phylip/dnadist_example5_lower.dist", "phylip/dnadist_example5_square.dist"),
        ("r/usarrests8_no_rownames.csv", "r/usarrests8_write.csv2.csv"),
    ],
)
def test_two_layouts_of_one_matrix_agree(formats, names):
    first, second = (read_matrix(formats / name) for name in names)
    assert list(first.index) == list(second.index)
    assert_allclose(first, second, atol=1e-6)


def test_a_cutoff_is_refused(formats):
    with pytest.raises(ValueError, match="20 of the 45 pairs are missing"):
        read_matrix(formats / "mothur/ha12.cutoff0.002.dist")


def test_qiime_labels(formats):
    matrix = read_matrix(formats / "lsmat/moving_pictures_dm.tsv")
    _, y = align(matrix, read_labels(formats / "lsmat/moving_pictures_mf.tsv", "BodySite"))
    assert y[matrix.index.get_loc("L2S155")] == "left palm"
    assert set(y) == {"gut", "left palm", "right palm", "tongue"}
