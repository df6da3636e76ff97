package flinksql.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.io.network.netty.InboundChannelHandlerFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.netty4.io.netty.channel.ChannelHandler;
import org.apache.flink.shaded.netty4.io.netty.channel.ChannelHandlerContext;
import org.apache.flink.shaded.netty4.io.netty.channel.ChannelInboundHandlerAdapter;
import org.apache.flink.shaded.netty4.io.netty.channel.ChannelPipeline;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.FullHttpRequest;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.HttpServerCodec;

/**
 * Joins each connection to Flink's REST server: puts the gate before it, and tells the log the
 * secrets that a job is submitted with. Only the local cluster's jar names it as a service.
 */
public final class RestExtension implements InboundChannelHandlerFactory {
  private static final ObjectMapper JSON = new ObjectMapper();

  @Override
  public int priority() {
    return 0;
  }

  @Override
  public Optional<ChannelHandler> createHandler(
      Configuration configuration, Map<String, String> responseHeaders) {
    return Optional.of(new Handler());
  }

  private static final class Handler extends ChannelInboundHandlerAdapter {
    /** Flink's place for extensions is after the handler that saves uploads to disk. */
    @Override
    public void handlerAdded(ChannelHandlerContext context) {
      ChannelPipeline pipeline = context.pipeline();
      pipeline.addAfter(pipeline.context(HttpServerCodec.class).name(), null, new RestGate());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (message instanceof FullHttpRequest
          && ((FullHttpRequest) message).uri().endsWith("/run")) {
        hideSecretsOf(((FullHttpRequest) message).content().toString(UTF_8));
      }
      context.fireChannelRead(message);
    }

    private static void hideSecretsOf(String request) {
      JsonNode options;
      try {
        options = JSON.readTree(request).path("flinkConfiguration");
      } catch (IOException leftForFlinkToRefuse) {
        return;
      }
      options
          .fieldNames()
          .forEachRemaining(
              key -> {
                if (key.startsWith("flinksql.secret.")) {
                  ClusterLog.hide(options.get(key).asText());
                }
              });
    }
  }
}
