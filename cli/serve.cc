#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>

#include "cli/commands.h"
#include "cli/data_folder.h"
#include "cli/replication_report.h"
#include "cli/replication_routes.h"
#include "cli/serve_options.h"
#include "cli/signals.h"
#include "cli/snapshot/routes.h"
#include "node/api/api_server.h"
#include "node/api/courier/http_courier.h"
#include "node/api/delivery/report.h"
#include "node/api/delivery/routes.h"
#include "node/delivery/delivery.h"
#include "node/node.h"
#include "node/runtime/real/folder_lock.h"
#include "node/runtime/real/real_host.h"
#include "node/runtime/real/stderr_log.h"

namespace kindred {
namespace {

// How a loop's thread wakes the main one when the node asks to be opened again.
constexpr int kWakeSignal = SIGUSR1;

enum class Ending { stopped, restart };

void prepare_process() {
  ::umask(S_IRWXG | S_IRWXO);
  // Tools that rotate logs or renew certificates send these out of habit, and a terminal sends SIGHUP as it closes.
  std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGUSR2, SIG_IGN);

  // A closed stderr or a limit on file size is then an error to handle, and not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  rlimit open_files{};
  if (::getrlimit(RLIMIT_NOFILE, &open_files) != 0) return;
  open_files.rlim_cur = open_files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &open_files);
}

Result<std::unique_ptr<ApiServer>> open_client_ports(const ServeOptions& options, Node& node,
                                                     replication::Replication& links, RealHost& host) {
  std::vector<boost::asio::io_context*> loops;
  for (std::size_t shard = 0; shard < node.shard_count(); ++shard) loops.push_back(&host.io_context(shard));
  Routes routes = standard_routes();
  http::add_cluster_routes(routes.http, node);
  snapshot::serve_bulk_requests(node, routes.http);
  add_replication_routes(routes.http, node, links);
  http::add_monitoring_routes(routes.http, node, {replication_reporter(links), delivery::reporter(node)});
  delivery::add_routes(routes);
  return ApiServer::listen(node, loops, options.pb, options.http, std::move(routes), options.security);
}

Ending await_ending(const Signals& signals, const std::atomic<bool>& restart_wanted) {
  while (signals.wait().value_or(kWakeSignal) == kWakeSignal) {
    if (restart_wanted) return Ending::restart;
  }
  return Ending::stopped;
}

Result<Ending> run_node(const ServeOptions& options, Log& log, const Signals& signals) {
  std::atomic<bool> restart_wanted = false;
  RealHost host(options.node, log, [&restart_wanted, main_thread = ::pthread_self()] {
    restart_wanted = true;
    ::pthread_kill(main_thread, kWakeSignal);
  });
  if (const Status listening = host.listen_for_peers(options.peer, options.link_key, options.security.peer_trust());
      !listening)
    return listening.error();
  const Result<std::unique_ptr<Node>> node = Node::open(options.node, host, folder_id(options.node.data_dir));
  if (!node) return node.error();
  replication::Replication links(**node);
  const delivery::Delivery deliveries(**node, [&host](std::size_t shard) {
    return delivery::make_http_courier(host.io_context(shard), host.loop(shard));
  });

  const Result<std::unique_ptr<ApiServer>> api = open_client_ports(options, **node, links, host);
  Result<Ending> ending = api ? Result<Ending>(Ending::stopped) : api.error();
  if (api) {
    log.info("listening: protobuf {}, HTTP {}, peers {}; data in {}", options.pb.text(), options.http.text(),
             options.peer.text(), options.node.data_dir);
    host.start();
    ending = await_ending(signals, restart_wanted);
  }
  host.stop();  // Before the node and its ports go, since the loops' tasks point at them.
  return ending;
}

Outcome serve(const Arguments& arguments) {
  const Signals signals{SIGINT, SIGTERM, kWakeSignal};
  prepare_process();
  Result<ServeOptions> options = read_serve_options(arguments);
  if (!options) return WrongUsage{options.error().message};
  const Result<FolderLock> lock = FolderLock::acquire(options->node.data_dir);
  if (!lock) return lock.error();
  take_defaults_from_folder(*options);

  const std::unique_ptr<Log> log = make_stderr_log(options->node.name, options->log_level, options->log_format);
  if (!options->exposure.empty()) log->warning("open to whoever can reach it, by --insecure: {}", options->exposure);
  Result<Ending> ending = Ending::restart;
  while (ending && *ending == Ending::restart) ending = run_node(*options, *log, signals);
  if (!ending) return ending.error();
  log->info("stopped");
  return Ok{};
}

}  // namespace

void add_serve(Commands& commands) {
  commands.push_back({.name = "serve",
                      .summary = "Run one node, until SIGTERM or Ctrl-C",
                      .example =
                          "kindred serve\n"
                          "kindred serve --name n1 --link-key link.key --members n1=10.0.0.1:8187,n2=10.0.0.2:8187\n"
                          "kindred serve --config /etc/kindred/kindred.toml",
                      .options = serve_flags(),
                      .run = serve,
                      .asks_a_node = false});
}

}  // namespace kindred
