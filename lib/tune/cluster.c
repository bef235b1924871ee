#include "tune/cluster.h"

#include "support/process.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BRIEF_MS = 10, LONGEST_ANSWER_BYTES = 1024 };

// A packet keeps each folder's name whole and apart, whatever is in it.
static int start_driver(const char *const *command, tl_cluster *cluster) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
    return errno;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  int error = posix_spawn(&cluster->driver, command[0], &actions, NULL, (char **)command, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  cluster->socket = ends[0];
  if (error)
    close(ends[0]);
  return error;
}

bool tl_cluster_connect(tl_job *job, const char *driver, const char *address, tl_cluster *cluster) {
  int error = start_driver((const char *[]){driver, address, NULL}, cluster);
  if (error)
    return TL_FAIL_RUN(job, (tl_location){driver}, "cannot start it: %s", strerror(error));
  char answer[LONGEST_ANSWER_BYTES] = "";
  ssize_t length = recv(cluster->socket, answer, sizeof answer - 1, 0);
  if (!strcmp(answer, "ready"))
    return true;
  tl_cluster_disconnect(cluster);
  return TL_FAIL_RUN(job, TL_NOWHERE, "cannot use the cluster at %s: %s", address,
                     length > 0 ? answer : "its driver has ended");
}

void tl_cluster_disconnect(tl_cluster *cluster) {
  close(cluster->socket);
  tl_await_process(cluster->driver);
}

bool tl_cluster_send(const tl_cluster *cluster, const char *folder) {
  return send(cluster->socket, folder, strlen(folder), MSG_NOSIGNAL) > 0;
}

bool tl_cluster_wait_briefly(const tl_cluster *cluster) {
  return poll(&(struct pollfd){cluster->socket, POLLRDHUP}, 1, BRIEF_MS) <= 0;
}
