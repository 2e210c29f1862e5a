from tests.support.hooks import model, no_worker_outlives_its_test  # noqa: F401
