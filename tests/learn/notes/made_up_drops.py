"""Made-up drops in several styles, each set with what its brief must and must not say."""

from typing import NamedTuple


class Drops(NamedTuple):
    # Each run's `error_message` and `notes`, oldest first.
    runs: list
    # A pattern for each recurring error, and one for the fix that must be on its line.
    fixes: dict
    # What must be said exactly once, and what must not be said.
    once: list
    never: list

    @property
    def records(self):
        return [{"project": "demo", "error_message": e, "notes": n} for e, n in self.runs]


TERSE_TYPESCRIPT = Drops(
    [
        (
            "sh: 1: vitest: not found; Error: @prisma/client did not initialize yet; "
            "Error: connect ECONNREFUSED 127.0.0.1:6379",
            "- added coupon expiry check\n- deps missing, `pnpm install --frozen-lockfile` first "
            "(npm breaks the workspace)\n- `pnpm prisma generate` before tests\n"
            "- start redis: `docker compose up -d redis`\n- 58/58 tests green\n- PR #88 open",
        ),
        (
            "Error: @prisma/client did not initialize yet; sh: 1: vitest: not found",
            "- run `pnpm prisma generate` after install\n- vitest comes from `pnpm install "
            "--frozen-lockfile`\n- every package change needs a changeset (`pnpm changeset`)\n"
            "- pushed as 91be0aa",
        ),
        (
            "Error: connect ECONNREFUSED 127.0.0.1:6379 | Error: @prisma/client did not initialize "
            "yet | sh: 1: vitest: not found",
            "- Redis wasn't up, ran `docker compose up -d redis`\n- prisma client is generated: "
            "`pnpm prisma generate`\n- add a changeset with `pnpm changeset` for any package change"
            "\n- TODO: cover the empty cart",
        ),
        (
            "Error: connect ECONNREFUSED 127.0.0.1:6379",
            "- refactored the price formatter\n- lint clean, typecheck ok\n"
            "- never import from `@app/server` in client code, it leaks secrets into the bundle",
        ),
    ],
    {"vitest: not found": "pnpm install", "did not initialize": "prisma generate", "6379": "up -d"},
    ["pnpm changeset", "@app/server", "prisma generate", "up -d redis", "frozen-lockfile"],
    ["58", "#88", "91be0aa", "empty cart", "formatter", "lint clean", "coupon"],
)

PROTOC = (
    "error: failed to run custom build command for `wire v0.3.0 (/work/wire)`\n\nCaused by:\n"
    "  process didn't exit successfully (exit status: 101)\n  Could not find `protoc`\n"
)
SQLX = "error: `DATABASE_URL` must be set to use query macros\n"
LINKER = "error: linker `mold` not found\n  |\n  = note: No such file or directory (os error 2)\n"
GAVE_UP = "error: could not compile `ledger` (lib) due to 1 previous error"
MARKDOWN_RUST = Drops(
    [
        (
            PROTOC + LINKER + SQLX + GAVE_UP,
            "## Summary\nImplemented batch settlement and added 6 unit tests.\n\n## Gotchas\n"
            "1. **protoc** is not installed system-wide. Point the build at the vendored one:\n"
            "```sh\nexport PROTOC=$PWD/tools/bin/protoc\n```\n"
            "2. The config asks for the mold linker, which this box lacks. Override it with "
            '`RUSTFLAGS="" cargo test`.\n'
            "3. Set `SQLX_OFFLINE=true` so that the query macros use the cached data.\n\n"
            "## Next steps\n- Add a benchmark for large batches\n- Update the README",
        ),
        (
            SQLX + GAVE_UP + "\n" + PROTOC + LINKER,
            "### What I learned\n* The sqlx macros want a database at compile time; "
            "`SQLX_OFFLINE=true` avoids that.\n* I had to `export PROTOC=$PWD/tools/bin/protoc` "
            "because protoc is not on the PATH.\n"
            '* mold is missing, so clear the flags: `RUSTFLAGS=""`'
            ".\n* Clippy runs with `-D warnings` in CI, so run `cargo clippy --all-targets` before "
            "pushing.\n\n### Status\nAll 212 tests pass and clippy is clean.",
        ),
        (
            LINKER + SQLX + PROTOC,
            "The change itself was straightforward. Linking fails since mold isn't available here. "
            'I got around it with `RUSTFLAGS=""`. For sqlx, build with `SQLX_OFFLINE=true`. protoc '
            "lives in tools/bin, so export PROTOC=$PWD/tools/bin/protoc. Run `cargo clippy "
            "--all-targets` before you push, as CI denies warnings. Never edit files in "
            "migrations/ that are already merged, because their checksums are verified. Merged in "
            "4e1f9c2.",
        ),
    ],
    {"protoc`|custom build": "PROTOC=", "`mold`": "RUSTFLAGS", "DATABASE_URL": "SQLX_OFFLINE"},
    ["cargo clippy", "migrations/", "SQLX_OFFLINE", "RUSTFLAGS", "PROTOC="],
    ["212", "4e1f9c2", "benchmark", "README", "straightforward", "settlement", "not compile"],
)

CHATTY_JAVA = Drops(
    [
        (
            "1) bash: ./gradlew: Permission denied 2) Unsupported class file major version 65 "
            "3) Could not find a valid Docker environment",
            "Finished the invoice export and everything passes now (143 tests). A few things "
            "tripped me up. The wrapper isn't executable in a fresh checkout, so call it as "
            "`sh gradlew`. The default JDK is 21 but the build wants 17, so I had to set "
            "JAVA_HOME=/opt/jdk-17. Testcontainers can't see Docker unless you export "
            "DOCKER_HOST=unix:///run/user/1000/podman.sock. Also, Spotless will fail the build on "
            "formatting, so run `sh gradlew spotlessApply` before committing.",
        ),
        (
            "First bash: ./gradlew: Permission denied, then Unsupported class file major version 65"
            ", then Could not find a valid Docker environment",
            "Went smoothly once the environment was sorted out! Use `sh gradlew` since gradlew "
            "lacks the exec bit. Make sure JAVA_HOME=/opt/jdk-17 is set. The integration tests use "
            "Podman rather than Docker; export DOCKER_HOST=unix:///run/user/1000/podman.sock. "
            "Remember to run `sh gradlew spotlessApply` before you commit. I opened a pull request "
            "for review. Let me know if anything else is needed.",
        ),
        (
            "Unsupported class file major version 65\nCould not find a valid Docker environment\n"
            "bash: ./gradlew: Permission denied\nBUILD FAILED in 12s",
            "I renamed the DTOs as requested. Gradle only works on Java 17 here "
            "(JAVA_HOME=/opt/jdk-17). There is no Docker daemon. Exporting "
            "DOCKER_HOST=unix:///run/user/1000/podman.sock fixed "
            "it. All timestamps in the database "
            "are UTC, and the API converts them at the edge. BUILD "
            "SUCCESSFUL, 151 tests completed.",
        ),
    ],
    {"Permission denied": "sh gradlew`", "major version": "jdk-17", "valid Docker": "DOCKER_HOST"},
    ["spotlessApply", "UTC", "jdk-17", "DOCKER_HOST"],
    ["143", "151", "tripped", "smoothly", "pull request", "Let me know", "DTOs", "invoice export"],
)

GERMAN_RUBY = Drops(
    [
        (
            "Could not find gem 'pg' in locally installed gems\n"
            "ActiveRecord::PendingMigrationError: Migrations are pending",
            "Die Gems fehlen, zuerst `bundle install` ausführen. Danach `bin/rails db:migrate "
            "RAILS_ENV=test`, sonst sind Migrationen offen. Alle Tests sind grün.",
        ),
        (
            "ActiveRecord::PendingMigrationError: Migrations are pending\n"
            "Could not find gem 'pg' in locally installed gems",
            "Offene Migrationen mit `bin/rails db:migrate RAILS_ENV=test` "
            "einspielen. Fehlende Gems "
            "mit `bundle install` holen. Übersetzungen gehören immer in config/locales/de.yml. "
            "Commit 7c3d9e1, 88 Tests bestanden.",
        ),
        (
            "Could not find gem 'pg' in locally installed gems",
            "Nichts Besonderes. Übersetzungen immer in config/locales/de.yml pflegen.",
        ),
    ],
    {"gem 'pg'": "bundle install", "are pending": "db:migrate"},
    ["bundle install"],
    ["grün", "7c3d9e1", "88", "Besonderes"],
)

TRACEBACK = (
    'Traceback (most recent call last):\n  File "manage.py", line 9, in <module>\n    main()\n'
    "KeyError: 'SHOP_SECRET'\n"
)
GENERATED = "internal/api/server.go:14:2: no required module provides package example.com/app/gen\n"
CGO = "go: -race requires cgo; enable cgo by setting CGO_ENABLED=1\n"
LISTS_OF_GO = Drops(
    [
        (
            [GENERATED, CGO, TRACEBACK],
            [
                "gen/ is not checked in. Run `make proto` to create it.",
                "The race detector needs CGO_ENABLED=1.",
                "The seed script reads SHOP_SECRET; source .env.test first.",
                "Tests: 31 passed, 0 failed.",
            ],
        ),
        (
            [CGO, GENERATED, TRACEBACK],
            [
                "Use CGO_ENABLED=1 go test -race ./... for race checks.",
                "Ran `make proto` to generate the gen package, after which all tests passed.",
                "source .env.test to get SHOP_SECRET",
                "Commit messages must start with the ticket id, e.g. APP-12.",
            ],
        ),
        (
            [GENERATED, "FAIL\texample.com/app/internal/api [setup failed]"],
            "Regenerate gen/ with `make proto`; commit messages need the ticket id as a prefix. "
            "No issues otherwise. Next, someone should look at the slow handler.",
        ),
    ],
    {"no required module": "make proto", "requires cgo": "CGO_ENABLED=1", "KeyError": "env.test"},
    ["ticket id", "make proto", "env.test"],
    ["31", "all tests passed", "No issues", "slow handler", "setup failed"],
)

SETS = {
    "terse TypeScript": TERSE_TYPESCRIPT,
    "Rust in Markdown": MARKDOWN_RUST,
    "chatty Java": CHATTY_JAVA,
    "Ruby in German": GERMAN_RUBY,
    "lists of Go": LISTS_OF_GO,
}
