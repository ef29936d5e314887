# Runs `cargo xtask dist` on each platform, and attaches the files to a draft release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  dist:
    strategy:
      fail-fast: false
      matrix:
        # One for each of `PLATFORMS` in xtask/src/dist.rs.
        runner: [macos-15, macos-15-intel, ubuntu-24.04-arm, ubuntu-24.04, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install
      - run: cargo xtask dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: target/dist

  release:
    needs: dist
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: built
      # Every platform has its sums and a copy of the npm launcher. The last launcher stays, which is from Linux.
      - run: |
          mkdir release
          for platform in built/* built/ubuntu-24.04; do cp "$platform"/* release; done
          cd release
          sha256sum -- *.whl *.tgz *.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" release/*
        env:
          GH_TOKEN: ${{ github.token }}
