"""Java for tests."""

from programs import require


def use_java(monkeypatch):
    require("java")
    # Jobs this short end before the optimising compiler pays for itself.
    quick = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", quick)
    # Left by a Sail session in this process, and it would keep the JVM from starting.
    monkeypatch.delenv("SPARK_CONNECT_MODE_ENABLED", raising=False)
