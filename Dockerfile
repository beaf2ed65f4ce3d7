FROM node:22-bookworm AS build
WORKDIR /src
COPY package.json package-lock.json ./
# SQLite is built before the sources arrive, so that a change to them does not compile it again.
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3
COPY . .
RUN npm run build && node deploy/stage.mjs /opt/loopwright

FROM node:22-bookworm-slim
COPY --from=build /opt/loopwright /opt/loopwright
RUN ln -s /opt/loopwright/dist/cli/main.js /usr/local/bin/loopwright && install -d -o 1000 -g 1000 /data
ENV NODE_ENV=production
USER 1000:1000
WORKDIR /data
EXPOSE 4680
# No shell and no npm come between, so SIGTERM reaches Loopwright, which lets effects in flight finish.
ENTRYPOINT ["loopwright"]
CMD ["serve", "refunds", "contracts", "--host", "0.0.0.0"]
