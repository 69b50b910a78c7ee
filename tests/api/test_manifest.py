import pytest
from hypothesis import given
from hypothesis import strategies as st

from lz_api import UserError, recipe
from lz_api.manifest import load, validate
from lz_api.schema import cores, gibibytes, seconds
from lz_api.spec import Spec
from tests.manifests import ACCEPTED, CLEAN, REFUSED, SPELLINGS
from tests.support import manifest


@pytest.fixture
def read(tmp_path):
    def read(*contents, assignments=()):
        files = [tmp_path / f"{index}.yaml" for index in range(len(contents))]
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(files, assignments)

    return read


def resolved(**fields):
    spec = Spec.model_validate(fields)
    return recipe.resolve(spec, recipe.defaults_for(spec))


@pytest.mark.parametrize(("field", "document"), REFUSED)
def test_bad_input_is_refused_by_name(field, document):
    with pytest.raises(UserError) as refusal:
        validate(document)
    assert field in str(refusal.value).partition(": ")[0]


@pytest.mark.parametrize("document", ACCEPTED)
def test_a_printed_manifest_reads_back_the_same(document):
    printed = validate(document).to_json()
    assert validate(printed).to_json() == printed


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_read_as_the_clean_file_does(read, spelling):
    assert read(SPELLINGS[spelling]) == read(CLEAN)


def test_a_misspelt_field_gets_a_suggestion():
    with pytest.raises(UserError, match="did you mean batchSize"):
        validate(manifest(training={"batch_size": 8}))


def test_later_files_win_and_assignments_win_over_all(read):
    overlay = "spec: {game: {komi: 6}, stopWhen: {games: 5}}"
    spec = read(CLEAN, overlay, assignments=["stopWhen.games=2e3", "stopWhen.duration="]).spec
    assert (spec.game.board_size, spec.game.komi) == (13, 6)
    assert spec.stop_when.to_json() == {"games": 2000}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no manifest"),
        ("- a list", "holds no manifest"),
        (f"{CLEAN}---\n{CLEAN}", "holds 2 documents"),
        (f"{CLEAN}  game: {{}}\n", "line 10: game is given twice"),
        (CLEAN.replace("  game", "\tgame"), "line 6"),
        (b"kind: \xff\xfe\x00", "not YAML or JSON"),
        ("a: !!python/object/apply:os.getcwd []", "line 1"),
        ("#" * 2**20 + "\n", "over 1 MiB"),
        ("[" * 100_000, "nest"),
        ("- " * 100_000, "nest"),
        ("[" * 40 + "]" * 40, "more than 32 levels"),
        ("a: &a [*a]", "expands past"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30)),
            "expands",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_names_the_cause(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


@pytest.mark.parametrize("assignment", ["batchSize", "=3", "training..batchSize=3"])
def test_a_malformed_assignment_shows_the_form(read, assignment):
    with pytest.raises(UserError, match="expected PATH=VALUE"):
        read(CLEAN, assignments=[assignment])


NAMES = st.sampled_from(["game", "komi", "training", "accelerators", "type", "cpu", "resources"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES | st.integers(), inner),
    max_leaves=6,
)


@given(VALUES)
def test_any_spec_is_either_accepted_or_explained(spec):
    try:
        assert isinstance(validate(manifest() | {"spec": spec}).spec, Spec)
    except UserError as refusal:
        assert str(refusal).startswith("spec")


def test_units():
    assert (seconds("1h30m"), seconds("1.5d"), seconds("90s")) == (5400, 129600, 90)
    assert (gibibytes("512Mi"), gibibytes("1G")) == (0.5, 1e9 / 2**30)
    assert (cores("250m"), cores(2), cores("1.5")) == (0.25, 2, 1.5)


def test_the_recipe_follows_the_board_and_gives_way_to_the_user():
    large = {"game": {"boardSize": 19}, "training": {"accelerators": [{"type": "gpu"}]}}
    assert resolved(game=large["game"]).network == resolved().network
    assert resolved(**large).network.filters > resolved().network.filters
    assert resolved(**large, network={"blocks": 2}).network.to_json() == {
        "blocks": 2,
        "filters": 64,
    }


def test_a_default_request_never_exceeds_the_users_limit():
    limits = {"cpu": "250m", "memory": "300Mi"}
    resources = resolved(training={"resources": {"limits": limits}}).training.resources
    assert resources.requests.to_json() == limits


def test_what_the_user_chose_sizes_the_requests_but_is_not_recorded_as_a_default():
    chosen = {"network": {"blocks": 20, "filters": 256}, "training": {"batchSize": 4096}}
    assert gibibytes(resolved(**chosen).training.resources.requests.memory) > 16
    recorded = recipe.defaults_for(Spec.model_validate(chosen))
    assert recipe.resolve(Spec(), recorded).network == resolved().network


def test_defaults_that_an_earlier_release_did_not_record_are_filled_in():
    spec = recipe.resolve(Spec(), {"training": {"batchSize": 7}})
    assert spec.training.batch_size == 7 and spec.evaluation.resources.requests.memory


@pytest.mark.parametrize("network", [{"blocks": 4}, {"filters": 32}])
def test_a_network_grows_by_default_only_if_the_user_gave_no_size(network):
    assert resolved().training.growth and not resolved(network=network).training.growth
