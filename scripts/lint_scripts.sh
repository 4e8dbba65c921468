# shellcheck shell=bash
# Lints the Python and the JavaScript. Sourced by ./run.

# Debian 12 has no ruff, and its ESLint and TypeScript are too old, so these go into build/lint.
need_script_linters() {
  local folder=$PWD/build/lint
  PATH=$PATH:$folder/bin:$folder/node_modules/.bin
  need mypy
  command -v npm >/dev/null || need npm
  if ! command -v ruff >/dev/null; then
    if ! command -v micromamba >/dev/null; then
      echo "Lint needs ruff. Install it, or micromamba to fetch it." >&2
      exit 1
    fi
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge --no-deps ruff=0.16.9
  fi
  [[ -d $folder/node_modules/eslint ]] ||
    npm install --silent --no-package-lock --no-audit --prefix "$folder" \
      eslint@9.9.1 typescript@5.9.3 @types/node@20.19.43
}

lint_scripts() {
  need_script_linters
  ruff check --quiet --no-cache --config config/lint/ruff.toml bench
  ruff format --quiet --no-cache --config config/lint/ruff.toml --diff bench
  mypy --strict --no-error-summary --cache-dir build/lint/mypy bench/servers/*.py \
    bench/servers/programs/*.py
  NODE_PATH=build/lint/node_modules eslint --config config/lint/eslint.config.cjs bench \
    review/render/page/scripts tests/review/browser
  tsc --checkJs --noEmit --strict --target es2022 --module node16 --skipLibCheck \
    --typeRoots build/lint/node_modules/@types --types node bench/servers/programs/*.js
  tsc --checkJs --noEmit --strict --target es2022 --lib es2022,dom,dom.iterable --skipLibCheck \
    review/render/page/scripts/*.js
}
