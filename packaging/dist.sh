#!/bin/sh
# Writes the tarballs of the commit at HEAD: RELEASE.tar.gz, and RELEASE-vendor.tar.gz with the
# crates of its Cargo.lock. Both unpack into RELEASE/, and depend on nothing but that commit.
# Usage: dist.sh RELEASE FOLDER CARGO...
set -eu
release=$1 folder=$2
shift 2

if [ ! -e .git ]; then
	echo "dist.sh: a release is made from a git checkout" >&2
	exit 1
fi
git diff --quiet HEAD || echo "dist.sh: uncommitted changes are left out" >&2

mkdir -p "$folder"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git -c tar.umask=022 archive --prefix="$release/" --output="$work/$release.tar" HEAD
tar -C "$work" -xf "$work/$release.tar"

"$@" vendor --quiet --locked --manifest-path "$work/$release/Cargo.toml" "$work/$release/vendor"
mkdir -p "$work/$release/.cargo"
cat >"$work/$release/.cargo/config.toml" <<END
[source.crates-io]
replace-with = "vendored"

[source.vendored]
directory = "vendor"
END
tar -C "$work" -cf "$work/$release-vendor.tar" --format=gnu --sort=name --mode=go=u-w \
	--owner=0 --group=0 --numeric-owner --mtime="@$(git log -1 --format=%ct)" \
	"$release/.cargo" "$release/vendor"

gzip --no-name "$work"/*.tar
mv "$work"/*.tar.gz "$folder"
