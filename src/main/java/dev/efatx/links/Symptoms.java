package dev.efatx.links;

import static dev.efatx.events.Blame.HOST;
import static dev.efatx.events.Blame.LINK;
import static dev.efatx.events.Blame.RECEIVER;
import static dev.efatx.links.Symptoms.Scale.NONE;
import static dev.efatx.links.Symptoms.Scale.RECEIVED;
import static dev.efatx.links.Symptoms.Scale.SENT;

import dev.efatx.events.Blame;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which counters mean trouble when they rise, and what they tell. It goes by names, since udev renames devices. */
final class Symptoms {
    /** Loss that is repaired by sending again counts only above this share of the packets. It is efatx's own choice. */
    static final double TOLERATED = 0.001;

    /** What a rise is measured against. */
    @SuppressWarnings("ImmutableEnumChecker") // Set.of makes an immutable one.
    enum Scale {
        /** Any rise counts. */
        NONE(),
        SENT("tx_pkts", "tx_packets", "sent_pkts", "port_xmit_packets", "port_xmit_packets_64"),
        RECEIVED("rx_pkts", "rx_packets", "rcvd_pkts", "port_rcv_packets", "port_rcv_packets_64");

        private final Set<String> counters;

        Scale(String... counters) {
            this.counters = Set.of(counters);
        }

        boolean counts(CounterKey key) {
            return counters.contains(key.name());
        }
    }

    /** The meaning says what happened, what that does to a stream, and what to check. */
    record Symptom(Blame blame, Scale scale, String meaning) {}

    private static final Map<String, Symptom> KNOWN = new HashMap<>();

    static {
        // EFA
        add(
                LINK,
                NONE,
                "a peer's adapter stopped answering, so payloads to it stall or fail: check that its host runs, and the security group",
                "unresponsive_remote_events");
        add(
                LINK,
                NONE,
                "the adapter throttled an impaired connection, so a backlog builds if it goes on: check both hosts' placement group",
                "impaired_remote_conn_events");
        add(
                LINK,
                NONE,
                "packets timed out and the adapter moved to another path, so expect a late payload: if it repeats, check both hosts' placement group",
                "retrans_timeout_events");
        add(
                LINK,
                SENT,
                "over 0.1% of the packets were sent again, which delays payloads: check for congestion from other traffic",
                "retrans_pkts");
        add(
                RECEIVER,
                NONE,
                "the adapter received packets and dropped them, which delays or fails their payloads: check that the receiver runs and keeps up",
                "rx_drops");
        add(
                LINK,
                NONE,
                "another program's RDMA operations failed, which CDI does not use: check that program and its peers",
                "rdma_read_wr_err",
                "rdma_write_wr_err");
        add(
                HOST,
                NONE,
                "the adapter does not answer its driver, so all its streams may stop: check the kernel's log",
                "no_completion_cmds");
        add(
                HOST,
                NONE,
                "the adapter refused to set something up, so a connection did not open: check its limit of 256 queue pairs, with efatx doctor",
                "cmds_err",
                "create_qp_err",
                "create_cq_err",
                "alloc_pd_err",
                "alloc_ucontext_err",
                "mmap_err");
        add(
                HOST,
                NONE,
                "memory could not be registered, so a connection did not open: check the locked-memory limit",
                "reg_mr_err",
                "alloc_mr_err",
                "get_dma_mr_err");
        add(
                LINK,
                NONE,
                "the adapter could not address a peer, so a connection did not open: check that both are in one zone",
                "create_ah_err");
        // ENA
        add(
                HOST,
                NONE,
                "AWS queued or dropped packets over the instance's bandwidth, so payloads may be late: check its type's bandwidth against the streams' bursts",
                "bw_in_allowance_exceeded",
                "bw_out_allowance_exceeded");
        add(
                HOST,
                NONE,
                "AWS queued or dropped packets over the instance's packet rate, so payloads may be late: check packetSize and the MTU",
                "pps_allowance_exceeded");
        add(
                HOST,
                NONE,
                "the security group's connection table is full, so new control and HTTP connections fail: check for idle connections",
                "conntrack_allowance_exceeded");
        add(
                HOST,
                NONE,
                "the driver reset the adapter, which stops all traffic for a moment: check the kernel's log",
                "tx_timeout",
                "wd_expired",
                "admin_q_pause");
        // InfiniBand and RoCE
        add(
                LINK,
                NONE,
                "the link went down, which ends its connections: check the cable and the switch",
                "link_downed",
                "carrier_down_count");
        add(
                LINK,
                NONE,
                "the link had to retrain, which stalls its streams for a moment: check the cable",
                "link_error_recovery",
                "local_link_integrity_errors",
                "excessive_buffer_overrun_errors");
        add(
                LINK,
                RECEIVED,
                "over 0.1% of the packets were damaged on the way and must be sent again, which delays payloads: check the cable",
                "symbol_error",
                "port_rcv_errors",
                "port_rcv_remote_physical_errors",
                "rx_icrc_encapsulated",
                "rx_crc_errors",
                "rx_frame_errors",
                "rx_length_errors",
                "rx_errors");
        add(
                LINK,
                SENT,
                "over 0.1% of the outgoing packets were discarded, which delays payloads: check for congestion, and the port's state",
                "port_xmit_discards",
                "tx_errors",
                "tx_carrier_errors",
                "tx_aborted_errors");
        add(
                LINK,
                RECEIVED,
                "over 0.1% of the packets came out of order or twice, so the path loses some and payloads are delayed: check the switches' flow control",
                "out_of_sequence",
                "out_of_seq_request",
                "duplicate_request");
        add(
                LINK,
                SENT,
                "over 0.1% of the packets were lost on the path and sent again, which delays payloads: check the switches' flow control",
                "packet_seq_err",
                "implied_nak_seq_err",
                "local_ack_timeout_err",
                "roce_adp_retrans",
                "roce_adp_retrans_to",
                "completer_retry_err",
                "rcvd_seq_err",
                "to_retransmits",
                "seq_err_naks_rcvd");
        add(
                LINK,
                NONE,
                "the path carried no retry, so a connection failed: check the path, and that the peer's host runs",
                "req_transport_retries_exceeded",
                "retry_exceeded_err",
                "max_retry_exceeded");
        add(
                RECEIVER,
                NONE,
                "the receiver had no buffer for any retry, so a connection failed: check that it runs and keeps up",
                "req_rnr_retries_exceeded",
                "retry_rnr_exceeded_err");
        add(
                RECEIVER,
                SENT,
                "the receiver had no buffer for over 0.1% of the packets, which delays payloads: check that it keeps up",
                "rnr_nak_retry_err",
                "rcvd_rnr_err",
                "rnr_naks_rcvd");
        add(
                RECEIVER,
                RECEIVED,
                "the receiver on this host had no buffer for over 0.1% of the packets, which delays payloads: check its CPU",
                "out_of_buffer",
                "send_rnr_err");
        add(
                LINK,
                NONE,
                "work failed for good, which ends a connection: check the other counters for why",
                "req_cqe_error",
                "resp_cqe_error");
        add(
                HOST,
                NONE,
                "congestion control is switched off, so congestion becomes loss: check the adapter's settings",
                "rp_cnp_ignored");
        // Network interfaces
        add(
                HOST,
                RECEIVED,
                "the host dropped over 0.1% of the incoming packets, which delays payloads: check its CPU and the adapter's ring size, or look for a protocol that it does not speak",
                "rx_dropped",
                "rx_missed_errors",
                "rx_fifo_errors",
                "rx_over_errors");
        add(
                HOST,
                SENT,
                "the host dropped over 0.1% of the outgoing packets, which delays payloads: check the interface's queue length",
                "tx_dropped",
                "tx_fifo_errors");
    }

    /** Whole words only, in snake or camel case: {@code ack_deferred} is no error. */
    private static final Pattern SOUNDS_BAD = Pattern.compile("(?<![a-z])(err(ors?)?|drop(s|ped)?|discards?)(?![a-z])"
            + "|(Err(ors?|s)?|Drop(s|ped)?|Discards?)(?![a-z])");

    private static final String UNKNOWN =
            "the driver counted errors or dropped packets, which may delay or fail payloads: check its documentation for this counter";

    private Symptoms() {}

    /** What a rise of the counter means, or null if it is no sign of trouble. */
    static @Nullable Symptom of(CounterKey key) {
        String name = key.name();
        // A driver's own rx_drops is not EFA's.
        boolean driversOwn = key.group().equals(LinkReader.DRIVER_GROUP);
        Symptom known = driversOwn && name.equals("rx_drops") ? KNOWN.get("rx_dropped") : KNOWN.get(name);
        // Closing a queue pair flushes its work, which mlx5 counts as errors, and XDP drops on purpose.
        if (known != null
                || name.contains("flush")
                || name.contains("xdp")
                || !SOUNDS_BAD.matcher(name).find()) {
            return known;
        }
        return new Symptom(
                LINK,
                !driversOwn && !key.group().equals("statistics") ? NONE : name.contains("tx") ? SENT : RECEIVED,
                UNKNOWN);
    }

    private static void add(Blame blame, Scale scale, String meaning, String... names) {
        for (String name : names) {
            KNOWN.put(name, new Symptom(blame, scale, meaning));
        }
    }
}
