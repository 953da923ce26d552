/**
 * Words are strings. A part that cannot be known without running something is written `⟦name⟧`, and a glob stays a
 * pattern, in which `**` stands for any depth, hidden names included.
 */
export interface SimpleCommand {
  /** The program's name without its folder. */
  program: string;
  args: string[];
  cwd: string;
  /** What led to it, outermost first: wrappers such as `sudo`, and scripts by their names. */
  via: string[];
  /** Variables that the line itself sets for it. */
  vars: Readonly<Record<string, string>>;
  /** What it reads from a pipe, a redirection or a here-document. */
  stdin?: string;
  /** The host or container that it runs in, if not this machine. */
  elsewhere?: string;
  /** It runs in a container that is started for it with no volumes, and so holds nothing. */
  inNewContainer?: boolean;
  /** The file that it stands in, if it is not in the line itself. */
  script?: string;
  /** Its output goes into a substitution, a pipe or a file. */
  consumed?: boolean;
  /** It runs once for each item: in a loop, or under `xargs`. */
  repeats?: boolean;
  /** It belongs to a test file, or to a script or target that runs tests. */
  inTests?: boolean;
  /** The command is a function that starts copies of itself without end: a fork bomb. */
  forksItself?: boolean;
}

/** What a recursive search would show. */
export interface Search {
  /** Regular expressions. A line that matches any is shown. */
  patterns: string[];
  ignoreCase?: boolean;
  /** Globs for the names of the files that are searched, and of those that are not. */
  include?: string[];
  exclude?: string[];
  skipsHidden?: boolean;
  skipsIgnored?: boolean;
  /** It finds a tracked file even where `.gitignore` names that. */
  findsTracked?: boolean;
  skipsTracked?: boolean;
}

export interface Read {
  kind: "read";
  path: string;
  /** Where the content goes: to the output, another file, another machine, the shell's variables, or a program that is not known. */
  how: "show" | "copy" | "send" | "load" | "open";
  recursive?: boolean;
  search?: Search;
}

export interface Write {
  kind: "write";
  path: string;
  /** `create` leaves what exists alone, `mode` changes permissions or the owner, and git can undo what is `tracked`. */
  how: "replace" | "edit" | "append" | "create" | "mode" | "tracked";
  recursive?: boolean;
  /** The file that it becomes a copy of. */
  from?: string;
}

export interface Delete {
  kind: "delete";
  path: string;
  recursive?: boolean;
  movedTo?: string;
}

/** Git puts files back to a saved state, or removes those that it does not track. */
export interface Discard {
  kind: "discard";
  /** The folder that git runs in. */
  path: string;
  /** Empty for the whole worktree. */
  pathspecs: string[];
  what: "unstaged" | "changes" | "untracked";
  /** The git command, such as `reset`. */
  by: string;
}

/** Code from a file, or straight from the network. */
export interface Run {
  kind: "run";
  path: string;
  downloaded?: boolean;
}

/** Something changes beyond this machine. All but `change` publish or send, and cannot be taken back. */
export interface Remote {
  kind: "remote";
  action: "publish" | "push" | "release" | "deploy" | "message" | "change";
  /** Such as `npm publish`. */
  what: string;
}

export type Change = Read | Write | Delete | Discard | Run | Remote;

/** Paths are absolute, unless they start with a part that is unknown. Symlinks are not followed. */
export type Effect<Kind extends Change["kind"] = Change["kind"]> = Extract<Change, { kind: Kind }> & {
  command: SimpleCommand;
};

export interface Analysis {
  /** In order. A wrapper is listed, and so is what it runs. */
  commands: SimpleCommand[];
  effects: Effect[];
  /** Why a part of the line was not followed: it does not parse, or it passes a limit. */
  problems: string[];
  /** What the files that the line writes will hold, where that can be told. */
  written?: ReadonlyMap<string, string>;
}
