/* SPDX-License-Identifier: BSD-3-Clause */

#include "screen.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "tool.h"

/* The alternate screen, without a cursor and without wrapping; and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define HOME "\033[H"
#define ERASE_LINE "\033[2K"
#define ERASE_BELOW "\033[J"
#define BOLD "\033[1m"
#define PLAIN "\033[m"

#define DEFAULT_COLUMNS 80
#define DEFAULT_ROWS 24

static bool active, reads_keys;
static struct termios former_modes;
static sigset_t former_mask;
static int columns, rows, row;
static volatile sig_atomic_t caught;

static void
note_signal(int number)
{
	if (caught == 0 || caught == SIGWINCH)
		caught = number;
}

static void
enter(void)
{
	reads_keys = tcgetattr(STDIN_FILENO, &former_modes) == 0;
	if (reads_keys) {
		struct termios modes = former_modes;

		modes.c_lflag &= ~(ICANON | ECHO);
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	}
	fputs(ENTER, stdout);
}

static void
leave(void)
{
	fputs(LEAVE, stdout);
	flush_output();
	if (reads_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &former_modes);
}

/* Signals arrive only in screen_wait(), so that the terminal is always put back. */
void
screen_open(bool wanted)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGQUIT, SIGWINCH, SIGTSTP};
	const struct sigaction action = {.sa_handler = note_signal};
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < sizeof(signals) / sizeof(signals[0]); i++) {
		sigaddset(&mask, signals[i]);
		sigaction(signals[i], &action, NULL);
	}
	sigprocmask(SIG_BLOCK, &mask, &former_mask);
	active = wanted && isatty(STDOUT_FILENO);
	if (active) {
		setvbuf(stdout, NULL, _IOFBF, 0);
		enter();
	}
}

bool
screen_takes_keys(void)
{
	return active && reads_keys;
}

void
screen_close(void)
{
	if (active)
		leave();
}

int
screen_begin(void)
{
	struct winsize size = {0};

	row = 0;
	if (!active)
		return output_width();
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	columns = size.ws_col > 0 ? size.ws_col : DEFAULT_COLUMNS;
	rows = size.ws_row > 0 ? size.ws_row : DEFAULT_ROWS;
	fputs(HOME, stdout);
	return columns;
}

void
screen_line(bool bold, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (!active)
		puts(text);
	else if (row < rows)
		printf("%s" ERASE_LINE "%s%.*s" PLAIN, row > 0 ? "\n" : "", bold ? BOLD : "",
		       columns, text);
	row++;
}

void
screen_end(void)
{
	if (!active)
		putchar('\n');
	else if (row > rows)
		printf("\r" ERASE_LINE "(%d more lines)", row - rows + 1);
	else if (row < rows)
		fputs("\n" ERASE_BELOW, stdout);
	flush_output();
}

long long
screen_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static enum screen_event
handle_signal(void)
{
	int number = caught;

	caught = 0;
	if (number == SIGTSTP) {
		screen_close();
		raise(SIGSTOP);
		if (active)
			enter();
	}
	return number == SIGTSTP || number == SIGWINCH ? SCREEN_RESIZED : SCREEN_QUIT;
}

enum screen_event
screen_wait(long long deadline)
{
	struct pollfd keys = {screen_takes_keys() ? STDIN_FILENO : -1, POLLIN};
	char key;

	for (;;) {
		long long left = deadline > screen_time() ? deadline - screen_time() : 0;
		int ready = ppoll(&keys, 1, &(struct timespec){left / 1000, left % 1000 * 1000000},
				  &former_mask);

		if (caught != 0)
			return handle_signal();
		if (ready == 0)
			return SCREEN_TIMEOUT;
		if (ready > 0 && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q'))
			return SCREEN_QUIT;
	}
}
