FROM node:24.22.0-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
# `prepare` builds, and the source is not here yet.
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24.22.0-bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ffmpeg tini \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o node -g node /data \
    && ln -s /app/dist/cli/main.js /usr/local/bin/reelqueue
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/package.json /app/package.json
COPY --from=build /app/dist /app/dist
ENV NODE_ENV=production REELQUEUE_DATA_DIR=/data
USER node
WORKDIR /data
EXPOSE 3000
# tini passes signals on, and reaps an ffmpeg whose worker has gone.
ENTRYPOINT ["tini", "--", "reelqueue"]
CMD ["--help"]
