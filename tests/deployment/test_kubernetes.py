"""The chart as Helm renders it, against KubeRay's own schema and the rest of the deployment."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import jsonschema
import pytest
import yaml

from programs import require
from recorpus.recipe.validate import validate

ROOT = Path(__file__).parents[2]
IN_IMAGE = ("conf/", "jobs/")
REQUIRED = {
    "image": {"repository": "registry.example/corpus", "tag": "1"},
    "region": "eu-west-1",
    "store": "s3://corpus/store",
}
EVERY_OPTION = {
    "roles": {"ray": "ray-role", "spark": "spark-role"},
    "sources": {"news": "s3://archive/daily news"},
    "secret": "tokens",
    "ray": {"clientRanges": ["10.0.0.0/8"], "gpu": {"image": "vllm"}},
    "nightly": {"schedule": "0 2 * * *"},
}


def render(values):
    command = [require("helm"), "template", ROOT / "cluster/kubernetes", "--values", "-"]
    done = subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return list(filter(None, yaml.safe_load_all(done.stdout)))


@pytest.fixture(scope="module", params=[{}, EVERY_OPTION], ids=["defaults", "every option"])
def manifests(request):
    return render(REQUIRED | request.param)


def of_kind(manifests, kind):
    return [manifest for manifest in manifests if manifest["kind"] == kind]


@pytest.fixture
def ray(manifests):
    [cluster] = of_kind(manifests, "RayCluster")
    return cluster


@pytest.fixture
def groups(ray):
    workers = {group["groupName"]: group for group in ray["spec"]["workerGroupSpecs"]}
    return workers | {"head": ray["spec"]["headGroupSpec"]}


@pytest.fixture
def pods(manifests, groups):
    jobs = [cron["spec"]["jobTemplate"] for cron in of_kind(manifests, "CronJob")]
    owners = [owner["spec"] for owner in (*of_kind(manifests, "Deployment"), *jobs)]
    return [owner["template"] for owner in (*groups.values(), *owners)]


def strict(schema):
    """Kubernetes drops a field that a schema does not name, so here it is an error."""
    for inner in (*schema.get("properties", {}).values(), schema.get("items")):
        if inner:
            strict(inner)
    if "properties" in schema:
        schema["additionalProperties"] = False
    return schema


@pytest.fixture(scope="module")
def schema():
    """RayCluster's definition is KubeRay's file, which no package that the tests install holds."""
    if not os.environ.get("RECORPUS_TEST_KUBERAY_CRD"):
        pytest.skip("set RECORPUS_TEST_KUBERAY_CRD to KubeRay's ray.io_rayclusters.yaml")
    definition = Path(os.environ["RECORPUS_TEST_KUBERAY_CRD"])
    versions = yaml.load(definition.read_text(), yaml.CSafeLoader)["spec"]["versions"]
    return strict(next(v for v in versions if v["name"] == "v1")["schema"]["openAPIV3Schema"])


def test_the_ray_cluster_fits_kuberays_schema(ray, schema):
    jsonschema.Draft4Validator(schema).validate(ray)


def test_every_pod_fits_the_pod_schema_that_kuberay_embeds(pods, schema):
    template = schema["properties"]["spec"]["properties"]["headGroupSpec"]["properties"]["template"]
    for pod in pods:
        jsonschema.Draft4Validator(template).validate(pod)


def test_ray_wants_a_token(ray):
    assert ray["spec"]["authOptions"] == {"mode": "token"}


def test_workers_start_from_zero(ray, groups):
    assert ray["spec"]["enableInTreeAutoscaling"]
    for name in ("cpu", "gpu"):
        assert groups[name]["replicas"] == groups[name]["minReplicas"] == 0


def test_only_gpu_workers_can_hold_a_gpu_node_and_they_parse_nothing(pods, groups):
    [pod] = [pod for pod in pods if "nvidia.com/gpu" in json.dumps(pod)]
    assert pod is groups["gpu"]["template"]
    assert pod["spec"]["nodeSelector"] == {"recorpus/role": "gpu"}
    assert [toleration["key"] for toleration in pod["spec"]["tolerations"]] == ["nvidia.com/gpu"]
    assert pod["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert groups["gpu"]["rayStartParams"]["num-cpus"] == "0"


def test_no_pod_can_be_root(pods):
    for pod in pods:
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        for container in pod["spec"]["containers"]:
            assert container["securityContext"]["allowPrivilegeEscalation"] is False


def test_only_the_job_server_is_reached_from_outside_and_never_from_the_internet(manifests):
    [policy] = of_kind(manifests, "NetworkPolicy")
    assert policy["spec"]["podSelector"] == {}
    beyond = [rule for rule in policy["spec"]["ingress"] if rule != {"from": [{"podSelector": {}}]}]
    assert beyond == [{"ports": [{"port": 8265}]}]
    for service in of_kind(manifests, "Service"):
        if service["spec"].get("type", "ClusterIP") != "ClusterIP":
            annotations = service["metadata"]["annotations"]
            assert annotations["service.beta.kubernetes.io/aws-load-balancer-internal"] == "true"


def test_the_cluster_names_the_ray_that_the_images_hold(ray):
    dockerfile = (ROOT / "cluster/images/Dockerfile").read_text()
    assert f"ARG RAY_VERSION={ray['spec']['rayVersion']}\n" in dockerfile


def test_the_gpu_recipe_asks_for_what_the_cluster_has(manifests, groups):
    recipe = validate(tomllib.loads((ROOT / "conf/gpu-cluster.toml").read_text()))
    assert recipe.workers.gpus <= groups["gpu"]["maxReplicas"]
    assert recipe.corpus.master in [
        f"spark://{service['metadata']['name']}:{service['spec']['ports'][0]['port']}"
        for service in of_kind(manifests, "Service")
    ]


def test_the_nightly_job_names_files_that_exist_and_every_source():
    [cron] = of_kind(render(REQUIRED | EVERY_OPTION), "CronJob")
    [container] = cron["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    assert container["args"][-2:] == ["--set", "sources.news.uri=s3://archive/daily news"]
    files = [word for word in container["command"] + container["args"] if word.startswith(IN_IMAGE)]
    assert len(files) == 3
    assert all((ROOT / file).is_file() for file in files)


@pytest.mark.parametrize("key", REQUIRED)
def test_a_missing_value_is_named(key):
    with pytest.raises(AssertionError, match=f"Set {key}"):
        render({name: value for name, value in REQUIRED.items() if name != key})
