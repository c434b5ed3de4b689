#!/bin/sh
# Installs Java, Maven and Redis where they are missing, then Kafka's jars into .servers/kafka.
set -eu

missing=""
command -v java >/dev/null || missing="$missing default-jre-headless"
command -v mvn >/dev/null || missing="$missing maven"
command -v redis-server >/dev/null || missing="$missing redis-server"

if [ -n "$missing" ]; then
    if command -v apt-get >/dev/null; then
        sudo=$([ "$(id -u)" = 0 ] || echo sudo)
        $sudo apt-get update -qq
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing
    else
        echo "Install Java 17 or later, Maven and Redis, then run this again." >&2
        exit 1
    fi
fi

if ! cmp -s testbed/pom.xml .servers/pom.xml; then
    rm -rf .servers/kafka
    mvn -q -B -f testbed/pom.xml dependency:copy-dependencies \
        -DoutputDirectory="$PWD/.servers/kafka"
    cp testbed/pom.xml .servers/pom.xml
fi
