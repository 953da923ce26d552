// A FUSE file system that treats names as macOS's does: letter case and the form of accents are kept, and ignored.
// Files lie in an empty folder under their folded names, and their spellings are kept in memory.
// Usage: caseless FOLDER MOUNTPOINT. It runs until it is ended.
#define FUSE_USE_VERSION 31
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fuse.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <utf8proc.h>

// Folding can make a path three times as long.
#define ROOM (4 * PATH_MAX)

static char *fold(const char *path, char *folded) {
  char *end = stpcpy(folded, ".");
  for (const char *name = path; *name;) {
    size_t length = strchrnul(name + 1, '/') - name;
    utf8proc_uint8_t *out = NULL;
    int isText = utf8proc_map((const utf8proc_uint8_t *)name, length, &out, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD) >= 0;
    end = isText ? stpcpy(end, (char *)out) : mempcpy(end, name, length);
    free(out);
    name += length;
  }
  *end = 0;
  return folded;
}

#define AT(path) fold(path, (char[ROOM]){0})

typedef struct {
  ino_t folder;
  char folded[NAME_MAX + 1], spelt[NAME_MAX + 1];
} Spelling;

static void *spellings;
static pthread_mutex_t spellings_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare(const void *one, const void *other) {
  const Spelling *a = one, *b = other;
  return a->folder == b->folder ? strcmp(a->folded, b->folded) : a->folder < b->folder ? -1 : 1;
}

// Call it with the lock held.
static Spelling *spelling_of(ino_t folder, const char *folded) {
  Spelling *fresh = calloc(1, sizeof *fresh);
  fresh->folder = folder;
  snprintf(fresh->folded, sizeof fresh->folded, "%s", folded);
  strcpy(fresh->spelt, fresh->folded);
  Spelling *found = *(Spelling **)tsearch(fresh, &spellings, compare);
  if (found != fresh) free(fresh);
  return found;
}

// Passes on the result of making an entry, and keeps the spelling of one that was made.
static int made(const char *path, long value) {
  if (value < 0) return -errno;
  char *folder = AT(path), *slash = strrchr(folder, '/');
  struct stat stats;
  *slash = 0;
  if (stat(folder, &stats) != 0) return value;
  pthread_mutex_lock(&spellings_lock);
  snprintf(spelling_of(stats.st_ino, slash + 1)->spelt, NAME_MAX + 1, "%s", strrchr(path, '/') + 1);
  pthread_mutex_unlock(&spellings_lock);
  return value;
}

typedef struct fuse_file_info File;
static int result(long value) { return value < 0 ? -errno : value; }

static int on_getattr(const char *p, struct stat *s, File *f) { return result(f ? fstat(f->fh, s) : lstat(AT(p), s)); }
static int on_mknod(const char *p, mode_t mode, dev_t device) { return made(p, mknod(AT(p), mode, device)); }
static int on_mkdir(const char *p, mode_t mode) { return made(p, mkdir(AT(p), mode)); }
static int on_unlink(const char *p) { return result(unlink(AT(p))); }
static int on_rmdir(const char *p) { return result(rmdir(AT(p))); }
static int on_symlink(const char *target, const char *p) { return made(p, symlink(target, AT(p))); }
static int on_link(const char *from, const char *to) { return made(to, link(AT(from), AT(to))); }
static int on_chmod(const char *p, mode_t mode, File *f) { return result(f ? fchmod(f->fh, mode) : chmod(AT(p), mode)); }
static int on_chown(const char *p, uid_t u, gid_t g, File *f) { return result(f ? fchown(f->fh, u, g) : lchown(AT(p), u, g)); }
static int on_truncate(const char *p, off_t n, File *f) { return result(f ? ftruncate(f->fh, n) : truncate(AT(p), n)); }
static int on_read(const char *p, char *to, size_t n, off_t at, File *f) { return result(pread(f->fh, to, n, at)); }
static int on_write(const char *p, const char *b, size_t n, off_t at, File *f) { return result(pwrite(f->fh, b, n, at)); }
static int on_statfs(const char *p, struct statvfs *stats) { return result(statvfs(".", stats)); }
static int on_release(const char *p, File *f) { return result(close(f->fh)); }

static int on_utimens(const char *p, const struct timespec times[2], File *f) {
  return result(f ? futimens(f->fh, times) : utimensat(AT_FDCWD, AT(p), times, AT_SYMLINK_NOFOLLOW));
}

static int on_readlink(const char *p, char *target, size_t size) {
  int length = result(readlink(AT(p), target, size - 1));
  if (length >= 0) target[length] = 0;
  return length < 0 ? length : 0;
}

static int opened(int descriptor, File *f) {
  f->fh = descriptor;
  return descriptor < 0 ? descriptor : 0;
}

// The kernel asks for `create` only where it found no entry.
static int on_create(const char *p, mode_t mode, File *f) { return opened(made(p, open(AT(p), f->flags, mode)), f); }
static int on_open(const char *p, File *f) { return opened(result(open(AT(p), f->flags)), f); }

static int on_rename(const char *from, const char *to, unsigned flags) {
  return made(to, renameat2(AT_FDCWD, AT(from), AT_FDCWD, AT(to), flags));
}

static int on_readdir(const char *p, void *to, fuse_fill_dir_t fill, off_t at, File *f, enum fuse_readdir_flags flags) {
  struct stat stats;
  DIR *folder = fstat(f->fh, &stats) == 0 ? fdopendir(dup(f->fh)) : NULL;
  if (!folder) return -errno;
  rewinddir(folder);
  pthread_mutex_lock(&spellings_lock);
  for (struct dirent *entry; (entry = readdir(folder));) {
    struct stat listed = {.st_ino = entry->d_ino, .st_mode = DTTOIF(entry->d_type)};
    fill(to, spelling_of(stats.st_ino, entry->d_name)->spelt, &listed, 0, 0);
  }
  pthread_mutex_unlock(&spellings_lock);
  return closedir(folder);
}

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config) {
  // Not before now: libfuse moves to the root folder as it starts.
  if (chdir(fuse_get_context()->private_data) != 0) exit(2);
  // An open file can be removed, and is then known by its descriptor alone.
  config->use_ino = config->hard_remove = config->nullpath_ok = 1;
  return NULL;
}

int main(int count, char **args) {
  static const struct fuse_operations operations = {
      .init = on_init, .getattr = on_getattr, .readlink = on_readlink, .mknod = on_mknod, .mkdir = on_mkdir,
      .unlink = on_unlink, .rmdir = on_rmdir, .symlink = on_symlink, .rename = on_rename, .link = on_link,
      .chmod = on_chmod, .chown = on_chown, .truncate = on_truncate, .open = on_open, .create = on_create,
      .read = on_read, .write = on_write, .statfs = on_statfs, .release = on_release, .readdir = on_readdir,
      .utimens = on_utimens, .opendir = on_open, .releasedir = on_release,
  };
  if (count != 3) return 2;
  umask(0);
  char *options[] = {args[0], "-f", "-oallow_other", args[2]};
  return fuse_main(4, options, &operations, args[1]);
}
