import type { Rule } from "../rule.ts";
import answerDropped from "./answer-dropped.ts";
import answerForOtherHost from "./answer-for-other-host.ts";
import answerIgnored from "./answer-ignored.ts";
import autofixEveryEdit from "./autofix-every-edit.ts";
import backgroundHoldsPipe from "./background-holds-pipe.ts";
import bashSyntax from "./bash-syntax.ts";
import blanketAllow from "./blanket-allow.ts";
import cannotBlock from "./cannot-block.ts";
import checkCannotBlock from "./check-cannot-block.ts";
import codexVoidsFile from "./codex-voids-file.ts";
import contextTooLong from "./context-too-long.ts";
import continueFalse from "./continue-false.ts";
import copilotVoidsFile from "./copilot-voids-file.ts";
import deferInTerminal from "./defer-in-terminal.ts";
import duplicateHook from "./duplicate-hook.ts";
import duplicateKey from "./duplicate-key.ts";
import emptyFile from "./empty-file.ts";
import firesTwice from "./fires-twice.ts";
import geminiQuotedFolder from "./gemini-quoted-folder.ts";
import guardAsync from "./guard-async.ts";
import guardExits1 from "./guard-exits-1.ts";
import handlerNotRun from "./handler-not-run.ts";
import headerVariableEmpty from "./header-variable-empty.ts";
import hooksDisabled from "./hooks-disabled.ts";
import ifNeverMatches from "./if-never-matches.ts";
import ignoredField from "./ignored-field.ts";
import invalidEntry from "./invalid-entry.ts";
import machinePath from "./machine-path.ts";
import matcherIgnored from "./matcher-ignored.ts";
import matcherNeverMatches from "./matcher-never-matches.ts";
import misplacedFile from "./misplaced-file.ts";
import modelPerTool from "./model-per-tool.ts";
import newerThanHost from "./newer-than-host.ts";
import notExpanded from "./not-expanded.ts";
import oddEncoding from "./odd-encoding.ts";
import outputUnread from "./output-unread.ts";
import packageRunnerPerTool from "./package-runner-per-tool.ts";
import passiveWorktreeHook from "./passive-worktree-hook.ts";
import pathSplit from "./path-split.ts";
import programMissing from "./program-missing.ts";
import reasonOnStdout from "./reason-on-stdout.ts";
import refusalSwallowed from "./refusal-swallowed.ts";
import relativePath from "./relative-path.ts";
import scriptCrlf from "./script-crlf.ts";
import scriptMissing from "./script-missing.ts";
import scriptNotExecutable from "./script-not-executable.ts";
import shebangMissing from "./shebang-missing.ts";
import shellSyntax from "./shell-syntax.ts";
import socketRedirect from "./socket-redirect.ts";
import spuriousFailure from "./spurious-failure.ts";
import startsHost from "./starts-host.ts";
import stdinReadTwice from "./stdin-read-twice.ts";
import stdoutNoise from "./stdout-noise.ts";
import stopReadsTranscript from "./stop-reads-transcript.ts";
import stopUnbounded from "./stop-unbounded.ts";
import strayContext from "./stray-context.ts";
import subagentReportLost from "./subagent-report-lost.ts";
import timeoutInMs from "./timeout-in-ms.ts";
import timeoutInSeconds from "./timeout-in-seconds.ts";
import timeoutMissing from "./timeout-missing.ts";
import timeoutTooShort from "./timeout-too-short.ts";
import tooManyHooks from "./too-many-hooks.ts";
import unknownEvent from "./unknown-event.ts";
import unknownInputField from "./unknown-input-field.ts";
import unquotedPath from "./unquoted-path.ts";
import unreadableFile from "./unreadable-file.ts";
import unsetVariable from "./unset-variable.ts";
import windowsSyntax from "./windows-syntax.ts";
import wrongNesting from "./wrong-nesting.ts";
import wrongReader from "./wrong-reader.ts";

export const rules: readonly Rule[] = [
  answerDropped,
  answerForOtherHost,
  answerIgnored,
  autofixEveryEdit,
  backgroundHoldsPipe,
  bashSyntax,
  blanketAllow,
  cannotBlock,
  checkCannotBlock,
  codexVoidsFile,
  contextTooLong,
  continueFalse,
  copilotVoidsFile,
  deferInTerminal,
  duplicateHook,
  duplicateKey,
  emptyFile,
  firesTwice,
  geminiQuotedFolder,
  guardAsync,
  guardExits1,
  handlerNotRun,
  headerVariableEmpty,
  hooksDisabled,
  ifNeverMatches,
  ignoredField,
  invalidEntry,
  machinePath,
  matcherIgnored,
  matcherNeverMatches,
  misplacedFile,
  modelPerTool,
  newerThanHost,
  notExpanded,
  oddEncoding,
  outputUnread,
  packageRunnerPerTool,
  passiveWorktreeHook,
  pathSplit,
  programMissing,
  reasonOnStdout,
  refusalSwallowed,
  relativePath,
  scriptCrlf,
  scriptMissing,
  scriptNotExecutable,
  shebangMissing,
  shellSyntax,
  socketRedirect,
  spuriousFailure,
  startsHost,
  stdinReadTwice,
  stdoutNoise,
  stopReadsTranscript,
  stopUnbounded,
  strayContext,
  subagentReportLost,
  timeoutInMs,
  timeoutInSeconds,
  timeoutMissing,
  timeoutTooShort,
  tooManyHooks,
  unknownEvent,
  unknownInputField,
  unquotedPath,
  unreadableFile,
  unsetVariable,
  windowsSyntax,
  wrongNesting,
  wrongReader,
];
