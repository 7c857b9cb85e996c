import pytest

from mlcore import DataError
from mlcore.data.data_folder import list_files, open_file

ARFF = "@relation r\n@attribute x numeric\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n"
ARFF += "1,0,1\n2,1,0\n3,1,1\n"
XML = '<labels><label name="a"/><label name="b"/></labels>'


@pytest.fixture
def folder(tmp_path):
    (inside := tmp_path / "offered/deep").mkdir(parents=True)
    files = {inside / "t.arff": ARFF, inside / "t.xml": XML, inside / ".hidden.csv": "a\n1"}
    files |= {tmp_path / "secret.csv": "a\n1", tmp_path / "secret.xml": XML}
    for path, text in (files | {inside.parent / "u.arff": ARFF}).items():
        path.write_text(text)
    (inside / "link.csv").symlink_to(tmp_path / "secret.csv")
    (inside / "up").symlink_to(tmp_path)
    (inside.parent / "u.xml").symlink_to(tmp_path / "secret.xml")
    return inside.parent


def test_a_file_comes_with_its_xml_unless_that_lies_outside(folder):
    assert list_files(folder) == ["deep/t.arff", "u.arff"]
    assert list(open_file(folder, "deep/t.arff").read().Y) == ["a", "b"]
    assert list(open_file(folder, "u.arff").files.data) == ["u.arff"]


def test_no_name_or_link_leads_outside(folder):
    outside = str(folder.parent / "secret.csv")
    for name in ("../secret.csv", "deep/link.csv", "deep/up/secret.csv", outside):
        with pytest.raises(DataError, match="has no file"):
            open_file(folder, name)
