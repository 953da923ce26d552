// A FUSE file system that treats names as macOS's does: letter case and the form of accents are kept, and ignored.
// It passes everything on to a folder. Usage: caseless FOLDER MOUNTPOINT. It runs until it is ended.
#define FUSE_USE_VERSION 31
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fuse.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <utf8proc.h>

static char *folded(const char *name) {
  utf8proc_uint8_t *out = NULL;
  utf8proc_option_t options = UTF8PROC_NULLTERM | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD;
  return utf8proc_map((const utf8proc_uint8_t *)name, 0, &out, options) < 0 ? strdup(name) : (char *)out;
}

// Appends to `found`, which is a folder, the name under which that folder has `name`, or else `name` itself.
static void append(char *found, const char *name) {
  struct stat stats;
  char *end = found + strlen(found);
  size_t room = 2 * PATH_MAX - (end - found);
  snprintf(end, room, "/%s", name);
  if (lstat(found, &stats) == 0) return;
  *end = 0;
  DIR *folder = opendir(found);
  snprintf(end, room, "/%s", name);
  if (!folder) return;
  char *wanted = folded(name);
  for (struct dirent *entry; (entry = readdir(folder));) {
    char *other = folded(entry->d_name);
    if (strcmp(wanted, other) == 0) snprintf(end, room, "/%s", entry->d_name);
    free(other);
  }
  free(wanted);
  closedir(folder);
}

static char *find(const char *path, char *found) {
  struct stat stats;
  snprintf(found, PATH_MAX, ".%s", path);
  if (lstat(found, &stats) == 0) return found;
  char *names = strdup(path), *rest = NULL;
  strcpy(found, ".");
  for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) append(found, name);
  free(names);
  return found;
}

#define AT(path) find(path, (char[2 * PATH_MAX]){0})
typedef struct fuse_file_info File;
static int result(long value) { return value < 0 ? -errno : value; }

static int on_getattr(const char *p, struct stat *s, File *f) { return result(f ? fstat(f->fh, s) : lstat(AT(p), s)); }
static int on_mknod(const char *p, mode_t mode, dev_t device) { return result(mknod(AT(p), mode, device)); }
static int on_mkdir(const char *p, mode_t mode) { return result(mkdir(AT(p), mode)); }
static int on_unlink(const char *p) { return result(unlink(AT(p))); }
static int on_rmdir(const char *p) { return result(rmdir(AT(p))); }
static int on_symlink(const char *target, const char *p) { return result(symlink(target, AT(p))); }
static int on_link(const char *from, const char *to) { return result(link(AT(from), AT(to))); }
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

static int on_create(const char *p, mode_t mode, File *f) {
  int descriptor = result(open(AT(p), f->flags, mode));
  f->fh = descriptor;
  return descriptor < 0 ? descriptor : 0;
}

static int on_open(const char *p, File *f) { return on_create(p, 0, f); }

// A rename onto another spelling of the same name changes the spelling.
static int on_rename(const char *from, const char *to, unsigned flags) {
  char *source = AT(from), *target = AT(to);
  if (strcmp(source, target) == 0) strcpy(strrchr(target, '/'), strrchr(to, '/'));
  return result(renameat2(AT_FDCWD, source, AT_FDCWD, target, flags));
}

static int on_readdir(const char *p, void *to, fuse_fill_dir_t fill, off_t at, File *f, enum fuse_readdir_flags flags) {
  DIR *folder = fdopendir(dup(f->fh));
  if (!folder) return -errno;
  rewinddir(folder);
  for (struct dirent *entry; (entry = readdir(folder));)
    fill(to, entry->d_name, &(struct stat){.st_ino = entry->d_ino, .st_mode = DTTOIF(entry->d_type)}, 0, 0);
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
