import pytest

from afa_lib.experiments import cache, progress


@pytest.fixture(autouse=True)
def fold_cache(tmp_path_factory, request):
    """Every test computes: it has a cache of its own, outside the checkout."""
    folder = tmp_path_factory.getbasetemp() / "folds" / str(abs(hash(request.node.nodeid)))
    cache.use_folder(folder)
    yield folder
    cache.use_folder(folder.with_name("between-tests"))
    progress.listen(None)


@pytest.fixture(autouse=True, scope="session")
def _fold_cache_of_wider_fixtures(tmp_path_factory):
    cache.use_folder(tmp_path_factory.getbasetemp() / "folds" / "between-tests")
