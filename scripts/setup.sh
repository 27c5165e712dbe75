# shellcheck shell=bash
# Sourced by the other scripts. Each function installs what is missing, and says so.

die() {
  echo "error: $*" >&2
  exit 1
}

has_command() { command -v "$1" >/dev/null; }

has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -F "$1" >/dev/null; }

is_linux() { [ "$(uname)" = Linux ]; }

# install_packages REASON PACKAGE...
install_packages() {
  local reason=$1 as_root=()
  shift
  has_command apt-get || die "$reason. Install your system's equivalent of these Debian packages: $*"
  if [ "$(id -u)" != 0 ]; then
    has_command sudo || die "$reason. As root, run: apt-get install $*"
    as_root=(sudo)
  fi
  echo "$reason: installing $*" >&2
  "${as_root[@]}" apt-get update -qq || echo "Some package lists could not be updated; trying anyway" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

need_compilers() {
  PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  has_command cargo || die "Throng needs Rust 1.95 or later. Get it from https://rustup.rs"
  has_command cc || ! is_linux || install_packages "Rust needs a linker" gcc libc6-dev
}

# cargo_for_bevy COMMAND ARGUMENT...: cargo in the plugin's workspace, with a compiler that is new enough for Bevy.
cargo_for_bevy() {
  "${bevy_tools[@]}" cargo "$1" --locked --ignore-rust-version --manifest-path crates/bevy_throng/Cargo.toml \
    --target-dir target/bevy "${@:2}"
}

# Finds that compiler: the default one, BEVY_TOOLCHAIN, or any other of rustup's. A nightly of 1.97 will do.
need_bevy_compiler() {
  local wanted=1.97.1 name
  has_command c++ || ! is_linux || install_packages "The Bevy benchmark's mesh simplifier needs a C++ compiler" g++
  bevy_tools=(env)
  [ -n "${BEVY_TOOLCHAIN:-}" ] || ! is_new_enough_for_bevy || return 0
  has_command rustup || die "Bevy needs Rust $wanted or later. Get it from https://rustup.rs"
  for name in ${BEVY_TOOLCHAIN:-$(rustup toolchain list | awk '{ print $1 }')}; do
    bevy_tools=(rustup run "$name")
    ! is_new_enough_for_bevy || return 0
  done
  echo "Bevy needs a newer compiler: installing Rust $wanted beside yours" >&2
  rustup toolchain install $wanted --profile minimal --component clippy --no-self-update
  bevy_tools=(rustup run "$wanted")
}

is_new_enough_for_bevy() { [ "$("${bevy_tools[@]}" rustc --version | cut -d. -f2)" -ge 97 ]; }

has_vulkan_driver() {
  local folder
  [ -z "${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-}" ] || return 0
  for folder in /usr/share /usr/local/share /etc "${XDG_DATA_HOME:-$HOME/.local/share}"; do
    if compgen -G "$folder/vulkan/icd.d/*.json" >/dev/null; then return 0; fi
  done
  return 1
}

need_vulkan() {
  is_linux || return 0
  if ! has_vulkan_driver; then
    install_packages "No Vulkan driver was found, so Mesa's software one will be used" mesa-vulkan-drivers libvulkan1
  elif ! has_library libvulkan.so.1; then
    install_packages "The Vulkan loader is missing" libvulkan1
  fi
  # Mesa complains on every run if this is unset, as it is in containers.
  export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-${TMPDIR:-/tmp}}
}

need_test_tools() {
  is_linux || return 0
  local missing=()
  has_command Xvfb || missing+=(xvfb)
  has_command xauth || missing+=(xauth)
  has_command xdotool || missing+=(xdotool)
  has_command node || missing+=(nodejs)
  has_command npm || missing+=(npm)
  has_library libxkbcommon-x11.so.0 || missing+=(libxkbcommon-x11-0)
  has_library libX11-xcb.so.1 || missing+=(libx11-xcb1)
  has_library libXcursor.so.1 || missing+=(libxcursor1)
  has_library libXi.so.6 || missing+=(libxi6)
  has_library libXrandr.so.2 || missing+=(libxrandr2)
  has_library libEGL.so.1 || missing+=(libegl1)
  has_library libEGL_mesa.so.0 || missing+=(libegl-mesa0)
  has_library libGLESv2.so.2 || missing+=(libgles2)
  compgen -G "/usr/lib*/*/dri/swrast_dri.so" >/dev/null || compgen -G "/usr/lib*/dri/swrast_dri.so" >/dev/null ||
    missing+=(libgl1-mesa-dri)
  [ ${#missing[@]} = 0 ] ||
    install_packages "The tests need a virtual display, Mesa's OpenGL and Node.js" "${missing[@]}"
}

# Puts a Python with the packages that the benchmarks, the tests and the lints need first on the PATH.
need_python() {
  local environment=$PWD/target/python lists=(bench/requirements.txt python/requirements.txt)
  python3 -c 'import ensurepip' 2>/dev/null || install_packages "The tests and benchmarks need Python" python3-venv
  if ! cat "${lists[@]}" | cmp -s - "$environment/requirements.txt"; then
    echo "Installing the Python packages of ${lists[*]} into $environment" >&2
    python3 -m venv "$environment"
    "$environment/bin/pip" install --quiet --disable-pip-version-check "${lists[@]/#/--requirement=}"
    cat "${lists[@]}" >"$environment/requirements.txt"
  fi
  PATH=$environment/bin:$PATH
}

# Builds the Python package, and puts it on PYTHONPATH. With `--tests`, it shares all that `cargo test` builds.
stage_python_package() {
  local target library=libthrong_python.so
  cargo build --quiet --locked --workspace --lib --bins --tests
  target=$(realpath "${CARGO_TARGET_DIR:-target}")
  is_linux || library=libthrong_python.dylib
  rm -rf "$target/python-package"
  mkdir -p "$target/python-package"
  cp -R python/throng "$target/python-package/"
  cp "$target/debug/$library" "$target/python-package/throng/_native.abi3.so"
  export PYTHONPATH=$target/python-package
}

# need_npm_packages NAME FOLDER PACKAGE...: installs them under target/FOLDER, and puts them on NODE_PATH.
need_npm_packages() {
  local name=$1 folder=$PWD/target/$2
  shift 2
  has_command npm || install_packages "$name needs Node.js" nodejs npm
  if [ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ]; then
    echo "Installing $name into $folder" >&2
    npm install --silent --no-audit --no-fund --prefix "$folder" "$@"
    echo "$*" >"$folder/installed"
  fi
  export NODE_PATH=$folder/node_modules
}

# Puts ESLint and tsc first on the PATH, and the packages that eslint.config.cjs needs on NODE_PATH.
need_eslint() {
  need_npm_packages ESLint eslint eslint@9.39.5 @eslint/js@9.39.5 globals@17.15.1 typescript@5.9.3
  PATH=$NODE_PATH/.bin:$PATH
}

# Puts npm's build of Dawn on NODE_PATH.
need_dawn() { need_npm_packages Dawn dawn webgpu@0.6.2; }

# Puts cargo-semver-checks first on the PATH. An unoptimised build is several times quicker to make, and fast enough.
need_semver_checks() {
  local version=0.51.0
  PATH=$PWD/target/tools/bin:$PATH
  if [ "$(cargo-semver-checks semver-checks --version 2>/dev/null | awk '{ print $NF }')" != $version ]; then
    echo "Installing cargo-semver-checks $version into target/tools, which takes several minutes" >&2
    CARGO_PROFILE_DEV_DEBUG=false cargo install --locked --debug --config 'profile.dev.package."*".opt-level=0' \
      --version $version --root target/tools cargo-semver-checks
  fi
}

# Adds Rust's library for browsers.
need_wasm() {
  local target=wasm32-unknown-unknown
  [ -d "$(rustc --print target-libdir --target $target)" ] || rustup target add $target ||
    die "Rust's library for $target is missing. Without rustup, conda-forge has it beside its rust, as rust-std-$target"
}

# bind_wasm PROGRAM FOLDER: writes a program of the web profile to the folder, with its JavaScript.
bind_wasm() {
  cargo run --quiet --locked --package throng-web --bin bindgen --features bindgen --profile tool -- \
    "${CARGO_TARGET_DIR:-target}/wasm32-unknown-unknown/web/$1.wasm" "$2"
}

# Names a browser in CHROMIUM, and puts Playwright on NODE_PATH.
need_chromium() {
  [ -n "${CHROMIUM:-}" ] || has_command chromium || install_packages "The page's tests need a browser" chromium
  export CHROMIUM=${CHROMIUM:-$(command -v chromium)}
  need_npm_packages Playwright playwright playwright-core@1.64.1
}
