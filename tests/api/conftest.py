import pytest

import recorpus
from prose import article


@pytest.fixture
def corpus(project):
    """The project's store through the API, on the suite's warm machines."""
    for number in range(3):
        project.write(f"{number}.md", article(number) + f"\nCodeword zebra{number}.\n")
    corpus = recorpus.Corpus(project.uri, keep_warm=True)
    corpus._machines = project.machines
    return corpus
