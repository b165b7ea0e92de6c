FROM python:3.12-slim AS build
# Point this at an index with PyTorch's CPU build to leave several GB of CUDA out of the image.
ARG PIP_EXTRA_INDEX_URL
COPY . /source
RUN python -m venv /opt/beatcast && /opt/beatcast/bin/pip install --no-cache-dir /source

FROM python:3.12-slim
RUN useradd --system --uid 999 --create-home --home-dir /var/lib/beatcast beatcast
COPY --from=build /opt/beatcast /opt/beatcast
ENV PATH=/opt/beatcast/bin:$PATH BEATCAST_HOME=/var/lib/beatcast
USER beatcast
WORKDIR /var/lib/beatcast
ENTRYPOINT ["beatcast"]
CMD ["web"]
