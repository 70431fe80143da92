# shellcheck shell=bash
# What build-images and build-node-image share. They source it, and then work in $LAB_HOME.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
search_path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$LAB_HOME" || exit

# recipe_of PATH...: a hash of the files that an image is made from. The image keeps it as a label.
recipe_of() {
  (cd "$here" && find image-parts.sh "$@" -type f | LC_ALL=C sort | xargs sha256sum | sha256sum | cut -c1-12)
}

# is_current TAG RECIPE
is_current() { [[ $(docker image inspect -f '{{.Config.Labels.recipe}}' "$1" 2>/dev/null) == "$2" ]]; }

# small_root TAG [PROGRAM...]: makes $work/root of BusyBox, libc, the programs and the image's files in images/.
small_root() {
  local root=$work/root
  rm -rf "$root"
  mkdir -p "$root"/{bin,etc,tmp,usr/local/bin}
  chmod 1777 "$root/tmp"
  cp /bin/busybox "$root/bin/"
  chroot "$root" /bin/busybox --install -s /bin
  { ldd conda/bin/kubelet "${@:2}" 2>/dev/null || true; } | grep -oE '\s/lib[^ ]*' | xargs -n1 | sort -u |
    xargs cp -L --parents -t "$root"
  (($# < 2)) || cp -L "${@:2}" "$root/usr/local/bin/"
  [[ ! -d $here/images/${1%%:*} ]] || cp -r "$here/images/${1%%:*}/." "$root"
}
