const mebibyte = 2 ** 20;

export const limits = {
  /** A file up to this size is saved as it is seen. A larger one is saved afterwards, without blocking. */
  smallFile: 256 * 1024,
  file: 256 * mebibyte,
  /** From this size on, a file that changes all the time is not saved at every change. */
  restingFile: 16 * mebibyte,
  /** From this size on, one of git's packs is linked, not copied. */
  linkedPack: 8 * mebibyte,
  /** Of the small files, and of the large ones, that a worktree holds now. */
  smallFiles: 2048 * mebibyte,
  largeFiles: 1024 * mebibyte,
  /** Files and folders of a worktree at its first scan. */
  entries: 1_000_000,
  /** Of a folder outside the worktree that a call names. */
  outsideFiles: 50_000,
  outsideBytes: 1024 * mebibyte,
  /** Of a file outside the worktree that a call only mentions. */
  mentionedFile: 64 * mebibyte,
  /** Links out of a worktree whose targets are looked at around each program. */
  outwardLinks: 100,
  /** Free space that saving a large file leaves on the disk. */
  freeSpace: 512 * mebibyte,
  /** Of the versions that no file has any longer. */
  history: 2048 * mebibyte,
  /** Of the present files of all worktrees. Past it, those used longest ago are forgotten. */
  present: 8192 * mebibyte,
  /** Of one worktree. */
  changes: 1_000_000,
  days: 14,
};
