package dev.efatx.links;

import static java.util.Map.entry;

import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which counters mean trouble when they rise, and what they tell. It goes by names, since udev renames devices. */
final class Symptoms {
    /** EFA sends packets again as a matter of course, so this one counts only as a share of {@link #SENT}. */
    static final String RETRANSMITTED = "retrans_pkts";

    static final String SENT = "tx_pkts";
    static final double TOLERATED_RETRANSMISSIONS = 0.001;

    private static final Map<String, String> MEANINGS = Map.ofEntries(
            // EFA
            entry("unresponsive_remote_events", "a peer stopped answering: check that it runs, and the security group"),
            entry("impaired_remote_conn_events", "a connection was impaired, so the adapter throttled it"),
            entry("retrans_timeout_events", "packets timed out, so the adapter moved to another path"),
            entry(RETRANSMITTED, "over 0.1% of the packets were sent again: the path is congested or loses packets"),
            entry("rx_drops", "the adapter received packets and dropped them"),
            entry("rdma_read_wr_err", "RDMA reads failed"),
            entry("rdma_write_wr_err", "RDMA writes failed"),
            entry("no_completion_cmds", "the adapter did not answer the driver's commands"),
            entry("cmds_err", "the adapter refused the driver's commands"),
            entry("reg_mr_err", "memory could not be registered: check the locked-memory limit"),
            // InfiniBand and RoCE
            entry("link_downed", "the link went down"),
            entry("link_error_recovery", "the link had to retrain: check the cable"),
            entry("symbol_error", "the wire damaged symbols: check the cable"),
            entry("port_xmit_discards", "outgoing packets were discarded: the port was down or congested"),
            entry("out_of_buffer", "packets were dropped because no receive buffer was posted"),
            entry("out_of_sequence", "packets came out of order: some were probably lost"),
            entry("out_of_seq_request", "requests came out of order: some were probably lost"),
            entry("local_ack_timeout_err", "a peer did not acknowledge in time"),
            entry("completer_retry_err", "requests went unacknowledged and were sent again"),
            entry("retry_exceeded_err", "a peer did not answer any retry"),
            // Network interfaces
            entry("rx_dropped", "the host dropped incoming packets: no room, or a protocol that it does not speak"),
            entry("tx_dropped", "the host dropped outgoing packets"),
            entry("rx_missed_errors", "the adapter dropped packets because the host did not keep up"),
            entry("rx_crc_errors", "packets arrived damaged: check the cable"));

    /** Whole words only, in snake or camel case: {@code ack_deferred} is no error. */
    private static final Pattern SOUNDS_BAD = Pattern.compile("(?<![a-z])(err(ors?)?|drop(s|ped)?|discards?)(?![a-z])"
            + "|(Err(ors?|s)?|Drop(s|ped)?|Discards?)(?![a-z])");

    private Symptoms() {}

    /** What a rise of the counter means, or null if it is no sign of trouble. */
    static @Nullable String meaning(CounterKey key) {
        String known = MEANINGS.get(key.name());
        if (known != null) {
            return known;
        }
        // Closing a queue pair flushes its work, which mlx5 counts as errors.
        boolean bad = SOUNDS_BAD.matcher(key.name()).find() && !key.name().contains("flush");
        return bad ? "the driver counted errors or dropped packets" : null;
    }
}
