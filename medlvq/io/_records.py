"""Any file of objects as rows of cells: tables as they are, and FASTA, SDF and .smi turned so."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from medlvq._util.extras import needs_extra
from medlvq.io._ids import fold
from medlvq.io._limits import check_label_size
from medlvq.io._lines import read_lines
from medlvq.io._sheet import (
    SheetRow,
    find_separator,
    is_workbook,
    read_sheet,
    read_texts,
    split_rows,
    trimmed,
)
from medlvq.proximity._molecules import rdkit

_MOST_RECORD_BYTES = 4_000_000_000  # of an SDF file, which is not held in memory


class Records(NamedTuple):
    rows: list[SheetRow]
    header: list[str] | None = None  # if the format settles it; otherwise it may be among the rows
    separator: str = ""


def read_records(path: Path, kind: str, headings: Collection[str]) -> Records:
    """`headings` are those, folded, that the objects' column may have."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind == "molecules" and suffix in (".sdf", ".sd", ".mol"):
        return _sdf(path)
    if is_workbook(path):
        return Records(read_sheet(path))
    check_label_size(path.stat().st_size)
    texts = read_texts(path)
    first = next((text.strip() for text in texts if text.strip() and text[0] not in ";#"), "")
    if kind == "sequences" and first.startswith(">"):
        return Records(_fasta(texts), ["id", "sequence"])
    if kind == "molecules" and suffix in (".smi", ".smiles", ".ism"):
        return _smi(texts)
    separator = find_separator(texts)
    # Sentences hold spaces and commas, which part columns only if the first line shows it.
    if fold(first.strip('"')) in headings or (
        kind == "text" and (separator == " " or separator not in first)
    ):
        separator = "\t"
    return Records(trimmed(split_rows(texts, separator)), None, separator)


def _fasta(texts: list[str]) -> list[SheetRow]:
    """The id is the title's first word."""
    with needs_extra("sequences"):
        from Bio.SeqIO.FastaIO import SimpleFastaParser

    lines = (number for number, text in enumerate(texts, 1) if text.startswith(">"))
    records = SimpleFastaParser(text for text in texts if text[0] not in ";#")
    return [
        SheetRow(line, ["".join(title.split()[:1]), letters])
        for line, (title, letters) in zip(lines, records, strict=True)
    ]


def _smi(texts: list[str]) -> Records:
    """A SMILES and perhaps a name on each line. A header may name further columns."""
    lines = [
        (n, text.strip()) for n, text in enumerate(texts, 1) if text.strip() and text[0] != "#"
    ]
    if lines and "smiles" in fold(lines[0][1]):
        return Records(trimmed(split_rows(texts, find_separator(texts))))
    rows = [
        SheetRow(n, text.split("\t") if "\t" in text else text.split(maxsplit=1))
        for n, text in lines
    ]
    width = max((len(row.cells) for row in rows), default=1)
    return Records(
        rows, ["smiles", "name", *(f"column {at}" for at in range(3, width + 1))][:width]
    )


def _sdf(path: Path) -> Records:
    """Each record's title, its molecule, and its data fields as further columns."""
    Chem, records = rdkit(), []
    supplier = Chem.SDMolSupplier()
    with Chem.rdBase.BlockLogs():
        for line, text in _sdf_blocks(path):
            supplier.SetData(text + "$$$$\n")
            molecule, fields = next(iter(supplier), None), {}
            if molecule is not None:
                fields = {name: molecule.GetProp(name) for name in molecule.GetPropNames()}
            smiles = "(a faulty record)" if molecule is None else Chem.MolToSmiles(molecule)
            records.append((line, [text.partition("\n")[0], smiles], fields))
    names = list(
        dict.fromkeys(name for *_, fields in records for name in fields if fold(name) != "smiles")
    )
    rows = [
        SheetRow(line, [*cells, *(fields.get(name, "") for name in names)])
        for line, cells, fields in records
    ]
    return Records(rows, ["", "smiles", *names])


def _sdf_blocks(path: Path) -> Iterator[tuple[int, str]]:
    block: list[str] = []
    size, first = 0, 1
    for number, text in read_lines(path):
        size += len(text)
        if size > _MOST_RECORD_BYTES or len(block) > 1_000_000:
            limits = f"{_MOST_RECORD_BYTES:,} bytes, or a million lines in a record"
            raise ValueError(f"the file is over the limit of {limits}; split it")
        if text.startswith("$$$$"):
            yield first, "".join(block)
            block, first = [], number + 1
        else:
            block.append(text)
    if "".join(block).strip():
        yield first, "".join(block)
