from platforms import story


def test_ray_workers_give_the_default_bytes(tmp_path):
    assert story.told(tmp_path, "workers.address=local") == story.by_default()
