import pytest

from lungline.core.inference.models import shipped_models
from lungline.core.store.library import Library


@pytest.fixture
def library(private_home):
    return Library.open(private_home)


@pytest.fixture(scope="session")
def models():
    return shipped_models()
