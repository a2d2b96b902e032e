import os
import signal
import time
from contextlib import closing

import pytest

from platforms import story
from recorpus.errors import RecorpusError, UsageError
from recorpus.recipe.settings import Workers
from recorpus.workers.executor import Executor
from recorpus.workers.process import WorkerDied
from s3server import free_port

ray = pytest.importorskip("ray")
MUCH = 10**9


def test_ray_workers_give_the_default_bytes(tmp_path):
    assert story.told(tmp_path, "workers.address=local") == story.by_default()
    assert not ray.is_initialized()


def test_news_of_a_dead_worker_stays_off_standard_output(capfd, caplog):
    with executor(address="local") as workers:
        with pytest.raises(WorkerDied):
            workers.on_cpu(os._exit, 1).result()
        deadline = time.monotonic() + 30
        while "Ray: A worker died" not in caplog.text:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert capfd.readouterr().out == ""


def test_an_address_that_cannot_work_gives_one_clear_message(project):
    story.write(project)
    with pytest.raises(RecorpusError, match=r"Nothing answers at .* Check workers\.address"):
        project.run(f"workers.address=127.0.0.1:{free_port()}")
    with pytest.raises(UsageError, match="ray job submit"):
        project.run("workers.address=ray://127.0.0.1:9")


@pytest.fixture(scope="class")
def one_cpu_and_two_logical_gpus():
    on_sigterm = signal.getsignal(signal.SIGTERM)
    ray.init("local", num_cpus=1, num_gpus=2, include_dashboard=False, log_to_driver=False)
    yield
    ray.shutdown()
    signal.signal(signal.SIGTERM, on_sigterm)


def executor(**settings):
    return closing(Executor(Workers(executor="ray", **settings)))


@pytest.mark.usefixtures("one_cpu_and_two_logical_gpus")
class TestOnACluster:
    @pytest.mark.parametrize(("tokens", "gpus"), [(1000, 1), (MUCH, 2)])
    def test_the_gpu_pool_is_sized_to_the_work(self, tmp_path, tokens, gpus):
        def visible():
            (tmp_path / (gpu := os.environ["CUDA_VISIBLE_DEVICES"])).touch()
            deadline = time.monotonic() + 60
            while len(list(tmp_path.iterdir())) < gpus and time.monotonic() < deadline:
                time.sleep(0.1)
            time.sleep(0.5)
            return gpu

        with executor() as workers:
            calls = [workers.on_model(tokens, visible) for _ in range(8)]
            assert len({call.result() for call in calls}) == gpus
            assert ray.available_resources().get("GPU", 0) == 2 - gpus

    def test_a_gpu_that_never_comes_does_not_fail_work_that_the_others_can_do(self):
        with executor(gpus=3, wait_seconds=600) as workers:
            calls = [workers.on_model(MUCH, time.sleep, 0.2) for _ in range(12)]
            assert [call.result(120) for call in calls] == [None] * 12

    def test_a_task_may_wait_past_the_time_out_behind_one_that_runs(self):
        with executor() as workers:
            workers.on_cpu(int).result()
        with executor(wait_seconds=3) as workers:
            calls = [workers.on_cpu(time.sleep, seconds) for seconds in (4, 4)]
            assert [call.result() for call in calls] == [None, None]

    def test_cpus_that_never_come_give_a_clear_message(self):
        taken = ray.util.placement_group([{"CPU": 1}])
        ray.get(taken.ready())
        with executor(wait_seconds=1) as workers, pytest.raises(RecorpusError, match="no CPU"):
            workers.on_cpu(int).result()
        ray.util.remove_placement_group(taken)

    def test_a_task_that_kills_every_worker_is_given_up(self, tmp_path):
        def die():
            (tmp_path / str(os.getpid())).touch()
            os.kill(os.getpid(), signal.SIGKILL)

        with executor() as workers, pytest.raises(WorkerDied):
            workers.on_cpu(die).result()
        assert len(list(tmp_path.iterdir())) == 3

    def test_a_tasks_own_error_arrives_as_it_is(self):
        def refuse():
            raise UsageError("as it is")

        with executor() as workers, pytest.raises(UsageError, match=r"^as it is$"):
            workers.on_cpu(refuse).result()
