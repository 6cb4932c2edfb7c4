# shellcheck shell=bash
# Completion for mcsim. Commands, options and library models come from the program itself.

_mcsim_offer() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur"); }

_mcsim_commands() { "$program" --help 2>/dev/null | sed -n 's/^  \([a-z]\{1,\}\) .*/\1/p'; }

_mcsim() {
  # shellcheck disable=SC2034 # _init_completion sets them all
  local cur prev words cword split
  _init_completion -s || return
  local program=${1/#\~\//$HOME/} command=${words[1]}

  if ((cword == 1)); then
    if [[ $cur == -* ]]; then _mcsim_offer "--help --version"; else _mcsim_offer "$(_mcsim_commands)"; fi
    return
  fi
  if [[ $command == help ]]; then
    _mcsim_offer "$(_mcsim_commands)"
    return
  fi

  # A line for each option: its long name, and the name of its value if it takes one.
  local options
  options=$("$program" "$command" --help 2>/dev/null | sed -nE 's/^  (-. \[ )?(--[a-z-]+)( \])?( [A-Z][A-Z=/]* )?.*/\2\4/p')
  [[ $prev != -o ]] || prev=--output
  if [[ $prev == --* && $options == *"$prev "* ]]; then
    case $prev in
      --backend) _mcsim_offer "auto cpu cuda reference" ;;
      --emit) _mcsim_offer "ir cuda ptx" ;;
      *) [[ $options != *"$prev FILE"* ]] || _filedir ;;
    esac
    return
  fi
  if [[ $cur == -* ]]; then
    _mcsim_offer "$(cut -d ' ' -f 1 <<<"$options")"
    return
  fi

  case $command in
    init) _mcsim_offer "$("$program" models 2>/dev/null | cut -d ' ' -f 1)" ;;
    import) _filedir '@(xml|sbml)' ;;
    report) _filedir json ;;
    merge) _filedir ;;
    models | devices) ;;
    *) _filedir '@(yaml|yml|xml|sbml)' ;;
  esac
}

complete -F _mcsim mcsim
