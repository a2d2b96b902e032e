from platforms import story


def test_jvm_spark_gives_the_default_bytes(tmp_path):
    assert story.told(tmp_path, "corpus.engine=spark") == story.by_default()


def test_jvm_spark_gives_the_default_bytes_on_s3(tmp_path, bucket):
    store = f"s3://{bucket}/store"
    assert story.told(tmp_path, "corpus.engine=spark", store=store) == story.by_default()
