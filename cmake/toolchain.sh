# shellcheck shell=bash
# Where ./dev gets its compilers, libraries and linters. It needs `root` and `fail` from there.

toolchain_folder=${root:?}/.toolchain

# packages_of GROUP: one a line, by the names of $toolchain.
packages_of() {
  case $toolchain:$1 in
    apt:build) grep -v '^#' "$root/requirements-apt.txt" ;;
    conda:build) sed "/^#/d; s/linux-64/linux-${HOSTTYPE/x86_64/64}/" "$root/requirements-conda.txt" ;;
    # The tests of the report open it in a browser, and take stacks with gdb. Ray's need `ip`.
    apt:test) printf '%s\n' chromium fonts-dejavu-core gdb iproute2 ;;
    conda:test) echo gdb ;;
    # From version 22 on, clang-tidy passes over the headers of libraries, which took most of its time.
    apt:lint) printf '%s\n' clang-tidy-22 git shellcheck ;;
    conda:lint) printf '%s\n' clang-22 clang-tools=22 shellcheck ;;
    *:format) echo clang-format-19 ;;
    apt:coverage) echo llvm-19 ;;
    conda:coverage) echo llvm-tools-19 ;;
    apt:python) echo python3-venv ;;
    conda:python*) printf '%s\n' "python=${1#python}" pip ;;
    conda:gxx) echo gxx=13 ;;
    conda:actionlint) echo actionlint ;;
  esac
}

missing_from_apt() {
  local toolchain=apt package
  for package in $(packages_of "$1"); do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      echo "$package"
  done
}

# Other distributions lack some of Debian 12's packages, or have versions that were never tried.
default_toolchain() {
  if [[ -d $toolchain_folder/build ]]; then
    echo conda
  elif [[ -z $(missing_from_apt build) ]]; then
    echo apt
  elif grep -qsx VERSION_CODENAME=bookworm /etc/os-release &&
    { ((EUID == 0)) || sudo -n true 2>/dev/null || ! conda_program >/dev/null; }; then
    echo apt
  else
    echo conda
  fi
}

install_from_apt() {
  local missing as_root=()
  mapfile -t missing < <(missing_from_apt "$1")
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo -n)
  echo "dev: installing ${missing[*]}" >&2
  {
    "${as_root[@]}" apt-get update -qq &&
      "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
  } >&2 || fail "could not use apt. As root, run: apt-get install ${missing[*]}"
}

conda_program() { type -P micromamba || type -P mamba || type -P conda; }

# Each group has an environment of its own, as their versions of LLVM differ.
install_from_conda() {
  local toolchain=conda prefix=$toolchain_folder/$1 packages program
  mapfile -t packages < <(packages_of "$1")
  if [[ $(cat "$prefix/packages.txt" 2>/dev/null) != "${packages[*]}" ]]; then
    program=$(conda_program) ||
      fail "put micromamba, mamba or conda on PATH, to install from conda-forge: ${packages[*]}"
    echo "dev: installing from conda-forge: ${packages[*]}" >&2
    rm -rf "$prefix"
    # They name compilers and libraries that may be gone.
    [[ $1 != build ]] || rm -f "$root"/build*/{CMakeCache.txt,build.ninja}
    "$program" create -q -y -p "$prefix" --override-channels -c conda-forge "${packages[@]}" >&2 ||
      fail "${program##*/} could not install these packages"
    echo "${packages[*]}" >"$prefix/packages.txt"
  fi
}

# need GROUP...: installs what is missing of these, and makes it usable.
need() {
  local group
  for group in "$@"; do
    "install_from_$toolchain" "$group"
    [[ $toolchain == apt ]] || PATH=$toolchain_folder/$group/bin:$PATH
  done
}

version_of() {
  "$1" -c 'import sysconfig; print(sysconfig.get_python_version())' 2>/dev/null || true
}

# Sets `base_python`, from which environments are made. Beside conda-forge's compilers it is their
# build of that version, as a system's own may lack venv, its headers, or a C++ runtime as new.
need_python() {
  local version
  base_python=${PYTHON:-$system_python}
  version=$(version_of "$base_python")
  if [[ $version != 3.1[1-4] ]]; then
    [[ -z ${PYTHON:-} ]] || fail "PYTHON is '$PYTHON', which is not Python 3.11 to 3.14"
    base_python=/usr/bin/python3 version=3.12
  fi
  if [[ $toolchain == apt ]]; then
    "$base_python" -c 'import ensurepip' 2>/dev/null || install_from_apt python
  else
    install_from_conda "python$version"
    base_python=$toolchain_folder/python$version/bin/python
  fi
}

need_compilers() {
  need build
  need_python
  [[ $toolchain == conda ]] || return 0
  export CMAKE_PREFIX_PATH=$toolchain_folder/build
  # Inductor compiles its kernels with it.
  command -v g++ >/dev/null || need gxx
}

# Looked up now, as an environment that joins PATH may bring a Python of its own.
system_python=$(type -P python3 || true)
toolchain=${TENSORSIFT_TOOLCHAIN:-$(default_toolchain)}
[[ $toolchain == @(apt|conda) ]] || fail "TENSORSIFT_TOOLCHAIN must be apt or conda, not '$toolchain'"
