# From the project's root: docker build --file xtask/dist/Dockerfile --tag ctxseal .
FROM rust:1.95.0-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/cli --root /built

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data ctxseal \
    && install --directory --owner ctxseal --group ctxseal --mode 700 /data
COPY --from=build /built/bin/ctxseal /source/xtask/dist/add-token /usr/local/bin/
USER 10001:10001
# The tokens are here, and either the store or, with PostgreSQL, its key folder.
VOLUME /data
WORKDIR /data
ENV CTXSEAL_STORE=store
EXPOSE 4318
CMD ["ctxseal", "serve", "--listen", "0.0.0.0:4318", "--token-file", "tokens"]
