# One image for all the examples: each manifest names the program to run.
ARG BASE=node:24-slim
FROM $BASE
WORKDIR /app
COPY . .
