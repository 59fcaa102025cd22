# From the root of a clone or of the installed package: docker build --file deploy/Dockerfile --tag turnpike .

FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY . .
# A clone has the source, and the package comes built.
RUN if [ -d src ]; then rm -rf dist && npm ci --ignore-scripts && npm run build && npm prune --omit=dev --ignore-scripts; \
  else npm install --omit=dev --ignore-scripts; fi
# Packages for Azure, Bedrock or Vertex, as in --build-arg PROVIDERS=@ai-sdk/azure@3.0.128.
ARG PROVIDERS=
RUN mkdir -p /providers/node_modules \
  && if [ -n "$PROVIDERS" ]; then npm install --prefix /providers --ignore-scripts $PROVIDERS; fi

FROM node:24-bookworm-slim
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /providers/node_modules /node_modules
COPY --from=build /app/dist /app/dist
RUN install --directory --owner=node --group=node --mode=700 /data
USER node
# Mount your turnpike.yaml in this folder.
WORKDIR /etc/turnpike
ENV NODE_ENV=production TURNPIKE_BIND=0.0.0.0 TURNPIKE_PORT=8787 TURNPIKE_DATA_DIR=/data
VOLUME /data
EXPOSE 8787
HEALTHCHECK --interval=10s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.TURNPIKE_PORT}/sveda/ready`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["node", "/app/dist/command/turnpike.js"]
CMD ["serve"]
