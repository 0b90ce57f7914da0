# Tests a CUDA project on a runner that has no GPU.
# Set the repository variable REWARP_URL to a Git URL of rewarp, and REWARP_REF to a tag or branch of it.
name: test
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install Git and Make
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make

      - uses: actions/checkout@v4

      - name: Fetch rewarp
        id: rewarp
        env:
          REWARP_URL: ${{ vars.REWARP_URL }}
          REWARP_REF: ${{ vars.REWARP_REF }}
        run: |
          git init --quiet "$RUNNER_TEMP/rewarp"
          cd "$RUNNER_TEMP/rewarp"
          git fetch --quiet --depth 1 "$REWARP_URL" "${REWARP_REF:-HEAD}"
          git checkout --quiet FETCH_HEAD
          echo "commit=$(git rev-parse HEAD)" >> "$GITHUB_OUTPUT"
          make packages
          python3 -m venv "$RUNNER_TEMP/venv"

      - uses: actions/cache@v4
        id: cache
        with:
          path: .wheels
          key: rewarp-debian12-${{ steps.rewarp.outputs.commit }}

      - name: Build rewarp
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          "$RUNNER_TEMP/venv/bin/pip" wheel --no-deps --wheel-dir .wheels "$RUNNER_TEMP/rewarp"

      - name: Install rewarp
        run: |
          "$RUNNER_TEMP/venv/bin/pip" install .wheels/rewarp-*.whl
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"

      - name: Build
        run: |
          CUDACXX=rewarp-nvcc cmake -B build -G Ninja
          cmake --build build

      - name: Test
        run: ctest --test-dir build --output-on-failure --no-tests=error

      - name: Look for races and overruns
        run: REWARP_CHECK=1 ctest --test-dir build --output-on-failure --no-tests=error
