/* The child in the init's tests: it does what a shell script cannot do precisely. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t all;

/* Reports each signal, or with `quiet` only counts signal 40. Signal 64, the last to be delivered, ends it. */
static int report_signals(int quiet) {
    int count = 0, signal;
    sigprocmask(SIG_SETMASK, &all, NULL);
    printf("ready\n");
    while ((signal = sigwaitinfo(&all, NULL)) != 64) {
        count += signal == 40;
        if (!quiet && signal > 0) printf("signal %d\n", signal);
    }
    printf("counted %d\n", count);
    return 0;
}

/* Makes 10,000 orphans in bursts that stay under process limits, and waits until each one is reaped. */
static int make_orphans(void) {
    enum { BURST = 250 };
    pid_t *pids = mmap(NULL, BURST * sizeof *pids, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int burst = 0; burst < 10000 / BURST; burst++) {
        int status = 1;
        if (fork() == 0) {
            for (int i = 0; i < BURST; i++) {
                pid_t pid = fork();
                if (pid <= 0) _exit(pid < 0);
                pids[i] = pid;
            }
            _exit(0);
        }
        wait(&status);
        if (status != 0) return 1;
        for (int i = 0; i < BURST; i++)
            while (kill(pids[i], 0) == 0) usleep(1000);
    }
    return 0;
}

/* Exits with 7, leaving a daemon and its worker. They are "polite", "stopped" or "stubborn" about TERM. */
static int leave_daemon(const char *manner) {
    int ready[2];
    char byte;
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (pipe(ready)) return 1;
    pid_t daemon = fork();
    if (daemon == 0) {
        setsid();
        prctl(PR_SET_NAME, "odd) S 1 (name");
        pid_t worker = fork();
        close(ready[1]);
        while (sigwaitinfo(&all, NULL) != SIGTERM) {}
        if (!strcmp(manner, "stubborn")) sleep(300);
        usleep(100000);
        wait(NULL);
        printf("%s finished\n", worker ? "daemon" : "worker");
        return 0;
    }
    close(ready[1]);
    if (read(ready[0], &byte, 1)) return 1;
    if (!strcmp(manner, "stopped")) kill(daemon, SIGSTOP), waitpid(daemon, NULL, WUNTRACED);
    return 7;
}

static void note_resumed(int signal) {
    (void)signal;
    int ours = tcgetpgrp(1) == getpgrp();
    if (write(1, ours ? "resumed in front\n" : "resumed behind  \n", 17) < 0) _exit(1);
}

static int echo_lines(void) {
    char line[80];
    signal(SIGCONT, note_resumed);
    printf("started %s\n", tcgetpgrp(1) == getpgrp() ? "in front" : "behind");
    while (fgets(line, sizeof line, stdin)) printf("got %s", line);
    return 0;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    setvbuf(stdout, NULL, _IOLBF, 0);
    sigfillset(&all);
    if (!strcmp(mode, "signals")) return report_signals(0);
    if (!strcmp(mode, "count")) return report_signals(1);
    if (!strcmp(mode, "orphans")) return make_orphans();
    if (!strcmp(mode, "leave")) return leave_daemon(argv[2]);
    if (!strcmp(mode, "echo")) return echo_lines();
    if (!strcmp(mode, "session")) {
        for (int number = 1; number < 32; number++) signal(number, SIG_DFL);
        if (setsid() < 0 || ioctl(0, TIOCSCTTY, 0)) return 99;
    } else if (!strcmp(mode, "odd-signals")) {
        sigset_t some;
        sigemptyset(&some), sigaddset(&some, SIGUSR1), sigaddset(&some, 50);
        sigprocmask(SIG_SETMASK, &some, NULL);
        signal(SIGCHLD, SIG_IGN), signal(SIGHUP, SIG_IGN), signal(SIGTTIN, SIG_IGN);
    } else {
        return 99;
    }
    execvp(argv[2], argv + 2);
    return 99;
}
