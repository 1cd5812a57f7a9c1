"""Whether two points say the same, the opposite, or neither."""

import pytest

from loopd.learn.notes.compare import grouped, say_the_same
from loopd.learn.notes.opposites import contradict

SAME = [
    ("Auth must run before rate limiting.", "the auth has to run before the rate limiter"),
    ("Never use floats for money", "Don’t use a float for money!"),
    ("Run `go mod tidy` after changing go.mod.", "After changing go.mod, run `go mod tidy`."),
    ("It is generated: run codegen first.", "Run codegen first, because it is generated."),
    ("Start the database before the tests", "Start the local database before the tests"),
    ("Important: seed the database", "Seed the database"),
    ("Money is stored in cents.", "All amounts are kept as integer cents, never floats."),
    ("Money is stored in cents.", "Store prices in cents, not dollars."),
    ("Money is stored in cents.", "Remember that money values are in cents (integers)."),
    ("Money is stored as integer cents, never floats.", "Amounts are in cents; do not use floats."),
    ("Keep money in integer cents.", "Monetary amounts in this repo are always cents."),
    ("Tests need TZ=UTC.", "Run the test suite with TZ=UTC or the snapshots differ."),
    ("Redis must be running for the tests.", "Start Redis before running the tests."),
    ("Never edit gen/ by hand.", "Do not modify the files in gen/ manually, they are overwritten."),
    ("Use pnpm, not npm.", "This repo uses pnpm rather than npm."),
    ("Open pull requests as drafts.", "Pull requests should always be opened as drafts here."),
    ("Timestamps are in UTC.", "All timestamps are stored in UTC in the database."),
    ("Run `mix ecto.migrate --quiet` first.", "The schema was stale: `mix ecto.migrate --quiet`."),
    ("Every PR needs a changelog entry.", "Add a changelog entry with each PR."),
    ("Prices are integer cents.", "Store all amounts as cents, never floats."),
    ("Use pnpm, not npm.", "This project uses pnpm."),
    ("Distances are in metres.", "All distances are stored in meters."),
    ("Every query needs the tenant_id filter.", "Always filter queries by tenant id."),
    (
        "Users are soft-deleted: filter on deleted_at.",
        "Filter by deleted_at: users are soft deleted",
    ),
    ("Feature flags live in config/flags.yml.", "To add a feature flag, edit config/flags.yml"),
    ("金额以分为单位存储", "所有金额都以分为单位存储"),
]
OPPOSITE = [
    ("Always run pytest with -n auto", "Never run pytest with -n auto"),
    (
        "Always run pytest with -n auto, it is 4x faster.",
        "Don't use -n auto with pytest: it hangs.",
    ),
    ("Run the checkout tests in parallel", "Do not run the checkout tests in parallel"),
    ("Run the slow checkout tests locally", "Skip the slow checkout tests locally"),
    ("The staging API is down.", "The staging API is back up."),
    ("The npm mirror is down, use the public registry.", "The npm mirror works again."),
    ("The payments sandbox is down today.", "The payments sandbox is no longer down."),
    ("test_export is flaky.", "test_export is fixed now."),
    ("Start Redis before the tests.", "The tests no longer need Redis."),
    ("Set LEGACY_SSL=1 for the build.", "LEGACY_SSL=1 is not needed any more."),
    ("Use npm.", "Use pnpm, not npm."),
    ("Use pnpm, not npm.", "Use npm, not pnpm."),
    ("Install packages with npm", "Install packages with pnpm"),
    ("Use Node 18.", "Use Node 20."),
    ("Tests need TZ=UTC", "Tests need TZ=CET"),
    ("Run auth before rate limiting", "Run rate limiting before auth"),
    ("Run codegen before the build", "Run codegen after the build"),
    ("Prefer tabs to spaces", "Prefer spaces to tabs"),
    ("Enable the query cache in tests.", "Disable the query cache in tests."),
    ("Run cargo test with --release.", "Run cargo test without --release."),
    ("The schema is generated.", "The schema is not generated."),
    ("Config lives in settings.py.", "Config has moved from settings.py to config/base.py."),
    ("Use black for formatting.", "We switched from black to ruff."),
    ("Use moment for dates.", "moment was replaced by date-fns."),
    ("The fixtures are in tests/fixtures.", "The fixtures are now in tests/data."),
    ("The timeout is 30 seconds.", "The timeout is now 60 seconds."),
    ("Money is stored in cents.", "Money is now stored as decimals, not cents."),
    ("Use utils.fetch for HTTP.", "utils.fetch is deprecated."),
    ("Run the tests in parallel.", "Run the tests serially, parallel runs corrupt the DB."),
    ("Use -n auto for pytest.", "-n auto breaks the DB tests, don't use it."),
    ("Add retries: 3 to flaky browser specs.", "Do NOT add retries to flaky specs."),
    ("The npm registry mirror is unreachable.", "The npm mirror is reachable again."),
    ("CI is broken on main.", "CI on main has been fixed."),
    ("The login test fails on main.", "The login test passes on main again."),
    ("Turn the cache on.", "Turn the cache off."),
    ("Immer mit --parallel testen.", "Nie mit --parallel testen."),
]
NEITHER = [
    ("Money is stored in cents", "Dates are stored in UTC"),
    ("Money is stored in cents", "Weights are stored in grams"),
    (
        "Redis must be running before the integration tests",
        "Start Postgres before integration tests",
    ),
    ("Always run lint before you commit", "Run the unit tests before committing"),
    ("Use git branch -d", "Use git branch -D"),
    ("Pin numpy<2", "Pin numpy>2"),
    ("`npm test` needs Redis.", "`npm test` hangs in watch mode."),
    ("Run `npm test` before committing.", "Run `npm test` from the web folder."),
    ("ruff is not on PATH.", "pre-commit needs ruff on PATH."),
    ("Redis is not running.", "Redis must be running."),
    ("Keep money in cents, never floats.", "Use floats for coordinates."),
    ("Never edit gen/ by hand.", "gen/ is generated by make proto."),
    ("Don't run pytest directly.", "Run pytest through uv."),
    ("Never run pytest with -n auto on CI.", "Run pytest with -n auto locally."),
    ("The staging API is down.", "The production API is back up."),
    ("Edit api/index.ts for routes.", "Edit web/index.ts for routes."),
    ("Migrations live in db/migrate.", "Never edit old migrations."),
    ("The e2e tests are slow.", "The e2e tests need a browser."),
    (
        "Never call cart_total() in a worker: it hangs.",
        "Never call send_mail() in a view: it hangs.",
    ),
    (
        "The cart page is slow as prices are not cached.",
        "The tax page is slow as rates are not cached.",
    ),
    ("When editing protos: run buf lint", "When editing protos: run buf generate"),
    ("The API is now versioned.", "The API is slow."),
    ("Moved the date helpers from utils.py to dates.py.", "Keep utils.py light."),
    ("Upgraded React from 17 to 18.", "Node 17 is required."),
    ("Redis is down on staging.", "Redis is up locally."),
    ("Run make lint before committing.", "make lint hangs on macOS."),
    ("👍", "👎"),
]
# These may be merged or not, but neither may push the other out.
AGREEING = [
    ("Never run the tests without Redis.", "Run the tests with Redis."),
    ("The tests fail without TZ=UTC.", "Use TZ=UTC for the tests."),
    ("Don't forget to run codegen.", "Run codegen."),
    ("Do not skip the linter.", "Run the linter."),
    ("Do not run `npm test`; use `npm test -- --run`.", "Use `npm test -- --run`."),
    ("If Redis is down, run make up.", "Redis is up after make up."),
    ("Use pnpm, not npm.", "Never use npm."),
    ("Use pnpm instead of npm.", "Use pnpm."),
    ("The venv has no pip.", "Use uv pip in the venv."),
    ("mypy is not installed, use uvx mypy.", "Run mypy before pushing."),
    ("Stop the dev server before the e2e tests.", "Start the dev server with make dev."),
    ("Do not commit .env.", "Copy .env.example to .env."),
    ("Never push to main.", "Rebase on main before you push."),
    (
        "Don't run the full suite, it takes an hour.",
        "Run the tests of the package that you changed.",
    ),
    ("Docker is not available here.", "Docker is unavailable."),
    ("The build does not work on Node 22.", "The build works on Node 20."),
    ("pytest not found; activate the venv.", "Run pytest from the venv."),
    ("No network in the sandbox.", "The tests need the network."),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_two_wordings_of_one_point(one, other):
    assert say_the_same(one, other) and say_the_same(other, one)


@pytest.mark.parametrize(("one", "other"), OPPOSITE)
def test_opposites_conflict_and_are_never_merged(one, other):
    assert contradict(one, other) and contradict(other, one)
    assert not say_the_same(one, other)


@pytest.mark.parametrize(("one", "other"), NEITHER)
def test_different_points_stay_apart(one, other):
    assert not (say_the_same(one, other) or contradict(one, other))


@pytest.mark.parametrize(("one", "other"), AGREEING + SAME)
def test_a_negation_alone_is_no_conflict(one, other):
    assert not contradict(one, other)


def test_a_sentence_that_makes_two_points_does_not_tie_them_together():
    one, other = "The hook requires a news fragment.", "The hook requires a signed-off trailer."
    both = "The hook requires a news fragment and a signed-off trailer."
    assert not any({one, other} <= set(group) for group in grouped([both, one, other]))
