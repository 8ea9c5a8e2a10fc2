from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd

from medlvq.cli.report import write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.texts = [], [], []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text.strip())

    @property
    def figures(self):
        """The texts of each figure."""
        images = [b64decode(a.split(",")[1]) for a in self.addresses if a.startswith("data:image")]
        return [set(ElementTree.fromstring(image).itertext()) for image in images]


def test_the_report_is_whole_and_hostile_names_stay_text(command, matrix, samples):
    ids = ["<script>alert(1)</script>", "=SUM(A1)", *samples.index[2:]]
    names = {"gut": "_$\\nope{$", "palm": "<script>", "tongue": "=舌"}
    matrix.set_axis(ids).set_axis(ids, axis=1).to_csv("d.csv")
    samples["site"].map(names).set_axis(ids).to_csv("y.csv")

    result = command("evaluate d.csv y.csv --model lvq --model discriminant --report r.html")
    assert (result.status, result.err) == (0, "")
    page = Page("r.html")
    assert "script" not in page.tags
    assert all(address.startswith("data:") for address in page.addresses)
    assert {"lvq", "discriminant", "majority class", *names.values()} <= set(page.texts)
    assert all(any(text.startswith(name) for text in page.texts) for name in ids)
    _, _, _, confusion, _, _, the_map, *fits = page.figures
    assert len(fits) == 3
    assert all(set(names.values()) <= figure for figure in (the_map, confusion, *fits))


def test_from_python_without_ids_and_with_numbers_as_labels(matrix):
    settings = dict(dict.items(mpl.rcParams))
    labels = pd.Series(np.repeat([1, 0], [12, 18]))
    options = {"title": "Wards", "models": ["knn", "maxent"], "positive": 1, "prototypes": 2}
    text = write_report(pd.DataFrame(matrix.to_numpy()), labels, "r.html", **options)
    assert text.splitlines()[1].split()[:2] == ["knn", "1.000"]
    assert {"Wards", "The 4 prototypes of maxent"} <= set(Page("r.html").texts)
    assert dict(dict.items(mpl.rcParams)) == settings


def test_a_model_without_prototypes_still_has_a_report(command):
    assert command("evaluate d.csv y.csv --model knn --report r.html").status == 0
    assert "knn (1.00)" in Page("r.html").figures[0]
