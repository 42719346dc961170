# Checks every change, and publishes the book from main. In the repository's settings, set the source of Pages to
# GitHub Actions.
name: book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: book-${{ github.ref }}

env:
  # The Colab and Binder buttons open this branch, which each publication replaces.
  NOTEBOOK_BRANCH: published-notebooks

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    env:
      SERCOMP_LARGE_MODELS: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq espeak-ng ffmpeg sox
      - run: make lint
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('constraints.txt') }}
      - run: .venv/bin/sercomp download emodb
      - run: make test

  lowest-versions:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install uv
      - run: uv venv && uv pip install --resolution lowest-direct --torch-backend cpu -e ".[book,dev]"
      - run: .venv/bin/pytest -q -n 2 --dist worksteal

  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make .venv/.installed
      # So that the online book can play real speech.
      - run: .venv/bin/sercomp download emodb
      - run: make book BOOKFLAGS="--strict --repository $GITHUB_SERVER_URL/$GITHUB_REPOSITORY --branch $NOTEBOOK_BRANCH"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html
      - uses: actions/upload-artifact@v4
        with:
          name: notebooks
          path: _build/source/notebooks

  publish:
    if: github.ref == 'refs/heads/main'
    needs: [test, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - run: git rm -q -r notebooks
      - uses: actions/download-artifact@v4
        with:
          name: notebooks
          path: notebooks
      - name: Publish the notebooks, each with its install cell and no output
        run: |
          pipx run nbstripout notebooks/*.ipynb
          git add notebooks
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com commit -q -m "Publish the notebooks"
          git push --force origin "HEAD:refs/heads/$NOTEBOOK_BRANCH"
      - id: deployment
        uses: actions/deploy-pages@v4
