import pytest
from hypothesis import given, strategies as st
from truth import set_partitions

import idmodels as idm


@given(st.lists(st.text(max_size=1)))
def test_labels_and_clusters_say_the_same(labels):
    partition = idm.Partition(labels)
    assert idm.Partition.from_clusters(reversed(partition.clusters)) == partition
    assert partition.matrix().tolist() == [[a == b for b in labels] for a in labels]


@pytest.mark.parametrize("n", range(7))
def test_every_partition_is_listed_once(n):
    assert [p.labels for p in idm.partitions(n)] == list(set_partitions(n))
    assert idm.bell(n) == len(list(set_partitions(n)))


@pytest.mark.parametrize(
    "clusters, cause", [([[0], [2]], "1 is missing"), ([[0, 1], [1]], "1 is repeated")]
)
def test_clusters_must_hold_each_mention_once(clusters, cause):
    with pytest.raises(ValueError, match=cause):
        idm.Partition.from_clusters(clusters)
