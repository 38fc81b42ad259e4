"""No answer, change of definition, outage or wrong clock makes an acknowledged job vanish."""

import base64
import hmac
import json
import time

from harness import ClusterTest, SharedClusterTest, wait_until
from receiver import Receiver, figures, job_in_state, offer, submit
from snapshots import JSON
from wrong_clock import set_clock

QUICK = ("--first-retry", "20ms", "--longest-retry", "50ms")


class DestinationTest(SharedClusterTest):
    def setUp(self):
        super().setUp()
        self.name = self._testMethodName[5:60]
        self.receiver = self.enterContext(Receiver())

    def delivery(self, command, *arguments, **options):
        done = self.node.cli("delivery", command, self.name, *arguments, **options)
        return (done.stdout + done.stderr).decode()


class GivingUp(DestinationTest):
    def in_status(self):
        """How many archived jobs another member's status counts."""
        entries = self.cluster[1].status()["deliveries"]
        return next(entry["in_archive"] for entry in entries if entry["name"] == self.name)

    def refused_jobs(self, sources):
        self.receiver.react = lambda _: 400
        self.delivery("add", self.receiver.url)
        jobs = [submit(self.node, self.name, source=source) for source in sources]
        for job in jobs:
            job_in_state(self.node, self.name, job, "discarded")
        return jobs

    def test_what_a_deploy_or_a_proxy_answers_is_retried(self):
        self.receiver.react = lambda arrival: int(arrival.body)
        self.delivery("add", self.receiver.url)
        statuses = [301, 302, 401, 402, 403, 404, 405, 407, 409, 421, 423, 425, 426, 431, 499]
        jobs = [submit(self.node, self.name, str(status)) for status in statuses]
        wait_until(lambda: set(jobs) <= {arrival.id for arrival in self.receiver.arrivals}, "each has been tried")
        self.receiver.react = lambda _: 200
        self.receiver.wait_for(jobs)

    def test_a_refused_job_shows_in_status_and_can_be_replayed(self):
        jobs = self.refused_jobs("abc")
        self.assertRegex(self.delivery("archived"), rf"{jobs[0]} +a .* HTTP 400")
        wait_until(lambda: self.in_status() == 3, "status counts them")
        wait_until(lambda: f"{self.name} has archived jobs, 3 in all".encode() in self.node.cli("status").stdout,
                   "status names them")
        series = f'kindred_delivery_archived_jobs{{destination="{self.name}"}} 3'.encode()
        wait_until(lambda: any(series in node.http("GET", "/metrics").body for node in self.cluster.nodes),
                   "the metrics count them")
        self.assertIn("archived jobs", self.delivery("remove", expect=1))

        # A job that is refused again is archived again.
        self.delivery("pause")
        self.assertEqual(json.loads(self.delivery("replay", "--json")), {"replayed": 3})
        job_in_state(self.node, self.name, jobs[0], "waiting")
        self.delivery("resume")
        wait_until(lambda: self.in_status() == 3, "they are back in the archive")

        self.receiver.react = lambda _: 200
        self.delivery("replay")
        self.receiver.wait_for(jobs)
        wait_until(lambda: self.in_status() == 0, "the archive is empty")

    def test_a_purge_deletes_only_what_was_chosen_and_confirmed(self):
        jobs = self.refused_jobs("aab")
        self.assertIn("--yes", self.delivery("purge", expect=2))
        self.assertEqual(json.loads(self.delivery("purge", "--source", "a", "--yes", "--json")), {"purged": 2})
        self.assertEqual([job["id"] for job in json.loads(self.delivery("archived", "--json"))], jobs[2:])

    def test_two_different_idempotency_keys_are_refused(self):
        self.delivery("add", self.receiver.url)
        reply = offer(self.node, self.name, source="s&idempotency_key=a", headers={"Idempotency-Key": "b"})
        self.assertEqual(reply.status, 400)


class Redefinition(DestinationTest):
    def setUp(self):
        super().setUp()
        secret = self.temporary_folder() / "secret"
        secret.write_text("hush")
        self.delivery("add", self.receiver.url + "/in", "--secret-file", secret, "--header", "Authorization: Bearer a",
                      "--header", "X-Team: blue", "--concurrency", 7)

    def next_request(self):
        """Its path, its two headers, and whether it is signed."""
        job = submit(self.node, self.name)
        self.receiver.wait_for([job])
        arrival = next(arrival for arrival in self.receiver.successes if arrival.id == job)
        signed = f"{job}.{arrival.headers['Webhook-Timestamp']}.x".encode()
        signature = "v1," + base64.b64encode(hmac.digest(b"hush", signed, "sha256")).decode()
        self.assertIn(arrival.headers["Webhook-Signature"], [None, signature])
        return (arrival.path, arrival.headers.get_all("Authorization"), arrival.headers["X-Team"],
                "Webhook-Signature" in arrival.headers)

    def test_adding_again_changes_only_what_is_given(self):
        self.delivery("add", self.receiver.url + "/in", "--rate", 500)
        self.assertEqual(self.next_request(), ("/in", ["Bearer a"], "blue", True))
        self.delivery("add", "--header", "authorization: Bearer b")
        reply = self.node.http("PUT", f"/admin/deliveries/{self.name}", '{"source_rate": 90}', JSON)
        settings = json.loads(reply.body)["settings"]
        self.assertEqual([settings[name] for name in ("rate", "source_rate", "concurrency")], [500, 90, 7])
        self.assertEqual(self.next_request(), ("/in", ["Bearer b"], "blue", True))

    def test_a_secret_or_a_header_is_removed_on_request(self):
        self.delivery("add", "--remove-header", "x-team", "--no-secret")
        self.assertEqual(self.next_request(), ("/in", ["Bearer a"], None, False))
        self.node.http("PUT", f"/admin/deliveries/{self.name}", '{"headers": null}', JSON)
        self.assertEqual(self.next_request(), ("/in", None, None, False))

    def test_headers_go_to_another_host_only_if_given_again(self):
        elsewhere = self.receiver.url.replace("127.0.0.1", "localhost") + "/new"
        said = self.delivery("add", elsewhere, expect=1)
        self.assertIn("--remove-header Authorization", said)
        self.assertNotIn("Bearer", said)
        self.assertEqual(self.next_request(), ("/in", ["Bearer a"], "blue", True))
        self.delivery("add", elsewhere, "--header", "Authorization: Bearer b", "--remove-header", "X-Team")
        self.assertEqual(self.next_request(), ("/new", ["Bearer b"], None, True))
        self.delivery("add", elsewhere.replace("http:", "https:"))
        self.assertIn("not passed on", self.delivery("add", elsewhere, expect=1))

    def test_a_mistyped_name_with_no_url_makes_no_destination(self):
        self.assertIn(b"needs a URL", self.node.cli("delivery", "add", "mistyped", "--rate", 5, expect=1).stderr)


class Faults(ClusterTest):
    def test_a_node_that_missed_jobs_and_is_alone_removes_and_redefines_nothing(self):
        cluster = self.start_cluster()
        receiver = self.enterContext(Receiver())
        cluster[0].cli("delivery", "add", "push", receiver.url)
        cluster[0].cli("delivery", "pause", "push")
        cluster[2].stop()
        cluster.wait_until_connected()
        job = submit(cluster[0], "push")
        cluster[0].stop()
        cluster[1].stop()
        cluster[2].start()
        for words in ["remove"], ["remove", "--force"], ["replay"], ["export"], ["show", job], ["add", receiver.url]:
            self.assertIn(b"members", cluster[2].cli("delivery", words[0], "push", *words[1:], expect=1).stderr)
        cluster.start()
        cluster[0].cli("delivery", "resume", "push")
        receiver.wait_for([job])

    def restart(self, cluster, nodes, seconds_ahead):
        for node in nodes:
            node.stop()
            set_clock(node, seconds_ahead)
        cluster.start()
        cluster.wait_until_settled()

    def test_a_driver_whose_clock_is_wrong_archives_and_forgets_nothing(self):
        cluster = self.start_cluster()
        receiver = self.enterContext(Receiver())
        # Ages are looked at every five seconds.
        cluster[0].cli("delivery", "add", "push", receiver.url, "--archive-after", "1h", "--keep-history", "1h", *QUICK)
        driver = next(node for node in cluster.nodes if node.name == figures(cluster[0], "push")["driver"])
        bystander = next(node for node in cluster.nodes if node is not driver)
        receiver.react = lambda _: 503
        old = submit(bystander, "push", headers={"Idempotency-Key": "old"})
        jobs = [old]
        for seconds_ahead in 5 * 3600, -5 * 3600:
            self.restart(cluster, [driver], seconds_ahead)
            key = {"Idempotency-Key": str(seconds_ahead)}
            jobs.append(submit(driver, "push", headers=key))
            for node in driver, bystander:
                for repeat in key, {"Idempotency-Key": "old"}:
                    self.assertTrue(json.loads(offer(node, "push", headers=repeat).body)["repeated"])
            until = time.monotonic() + (6 if seconds_ahead > 0 else 0)
            wait_until(lambda: any(arrival.id == old and arrival.time > until for arrival in list(receiver.arrivals)),
                       "the old job is still tried")
            self.assertAlmostEqual(int(receiver.arrivals[-1].headers["Webhook-Timestamp"]), time.time(), delta=60)
        receiver.react = lambda _: 200
        receiver.wait_for(jobs)

    def test_an_archived_job_is_still_there_after_a_year(self):
        cluster = self.start_cluster(1)
        receiver = self.enterContext(Receiver())
        node = cluster[0]
        node.cli("delivery", "add", "push", receiver.url, "--archive-after", "1s")
        node.cli("delivery", "pause", "push")
        job = submit(node, "push")
        job_in_state(node, "push", job, "archived")
        self.restart(cluster, [node], 400 * 86400)
        node.cli("delivery", "add", "push", receiver.url, "--archive-after", "1h")
        node.cli("delivery", "resume", "push")
        self.assertEqual(node.cli_json("delivery", "replay", "push"), {"replayed": 1})
        receiver.wait_for([job])
