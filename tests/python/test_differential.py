import pytest
from differential import SUITES, count_failures, suite


@pytest.mark.parametrize("name", SUITES)
def test_random_requests_give_what_the_libraries_give(name):
    assert count_failures(name, range(suite(name).QUICK_CASES)) == 0
